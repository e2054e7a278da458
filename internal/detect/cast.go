package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxVoices bounds a cast. Only error wordings vary enough to come near it.
const maxVoices = 256

// Cast is the set of voices heard about one key, ordered by id. Which object and which
// controller a line belongs to depends on the cast alone, and so not on arrival order.
type Cast []*model.Voice

// Admit adds the voices of the observations to the cast. It returns the observations
// that a [Machine] has a use for, in the same slice.
func (c *Cast) Admit(observations []model.Observation) []model.Observation {
	kept := 0
	for i := range observations {
		observation := &observations[i]
		if !c.add(observation.Voice) {
			// In a full cast, new wordings share one voice that has none.
			plain := *observation.Voice
			plain.Mark, plain.KindHint, plain.Logger = "", "", ""
			if plain.Event.FromCluster() {
				plain.Operator = ""
			}
			observation.Voice = model.NewVoice(plain)
			c.insert(observation.Voice)
		}
		if observation.Voice.Event != model.EventStep || observation.Voice.HasPass {
			if kept != i {
				observations[kept] = *observation
			}
			kept++
		}
	}
	return observations[:kept]
}

func (c *Cast) add(voice *model.Voice) bool {
	if _, found := c.index(voice.ID()); found {
		return true
	}
	if len(*c) >= maxVoices {
		return false
	}
	c.insert(voice)
	return true
}

func (c *Cast) insert(voice *model.Voice) {
	if at, found := c.index(voice.ID()); !found {
		*c = slices.Insert(*c, at, voice)
	}
}

func (c Cast) index(id model.ID) (int, bool) {
	return slices.BinarySearchFunc(c, id, func(voice *model.Voice, id model.ID) int { return cmp.Compare(voice.ID(), id) })
}
