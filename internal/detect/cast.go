package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxSignatures bounds a cast. Only error wordings vary enough to come near it.
const maxSignatures = 256

// Cast is the set of signatures heard about one key, ordered by id. Which object and which
// controller a line belongs to depends on the cast alone, and so not on arrival order.
type Cast []*model.LineSignature

// Admit adds the signatures of the observations to the cast. It returns the observations
// that a [Machine] has a use for, in the same slice.
func (c *Cast) Admit(observations []model.Observation) []model.Observation {
	kept := 0
	for i := range observations {
		observation := &observations[i]
		if !c.add(observation.Signature) {
			// In a full cast, new wordings share one signature that has none.
			plain := *observation.Signature
			plain.Phrase, plain.KindHint, plain.Logger = "", "", ""
			if plain.Action.FromCluster() {
				plain.Operator = ""
			}
			observation.Signature = model.NewLineSignature(plain)
			c.insert(observation.Signature)
		}
		if observation.Signature.Action != model.ActionStep || observation.Signature.HasPass {
			if kept != i {
				observations[kept] = *observation
			}
			kept++
		}
	}
	return observations[:kept]
}

func (c *Cast) add(signature *model.LineSignature) bool {
	if _, found := c.index(signature.ID()); found {
		return true
	}
	if len(*c) >= maxSignatures {
		return false
	}
	c.insert(signature)
	return true
}

func (c *Cast) insert(signature *model.LineSignature) {
	if at, found := c.index(signature.ID()); !found {
		*c = slices.Insert(*c, at, signature)
	}
}

func (c Cast) index(id model.ID) (int, bool) {
	return slices.BinarySearchFunc(c, id, func(signature *model.LineSignature, id model.ID) int { return cmp.Compare(signature.ID(), id) })
}
