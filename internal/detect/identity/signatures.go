// Package identity works out which object and which controller each line belongs to.
//
// Lines state different parts of an object's type and namespace, and some name no
// controller. The answer is worked out from the set of line signatures seen for a key,
// so it does not depend on the order in which the lines arrived.
package identity

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxSignatures bounds a set. Only error messages vary enough to come near it.
const maxSignatures = 256

// SignatureSet is the line signatures seen for one key, ordered by id.
type SignatureSet []*model.LineSignature

// Admit adds the observations' signatures to the set. It returns the observations that
// tell more than their signature does, in the same slice.
func (s *SignatureSet) Admit(observations []model.Observation) []model.Observation {
	kept := 0
	for i := range observations {
		observation := &observations[i]
		if !s.add(observation.Signature) {
			observation.Signature = withoutWording(*observation.Signature)
			s.insert(observation.Signature)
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

// withoutWording is the signature that new messages share once a set is full.
func withoutWording(signature model.LineSignature) *model.LineSignature {
	signature.Phrase, signature.KindHint, signature.Logger = "", "", ""
	if signature.Action.FromCluster() {
		signature.Operator = ""
	}
	return model.NewLineSignature(signature)
}

func (s *SignatureSet) add(signature *model.LineSignature) bool {
	if _, found := s.Index(signature.ID()); found {
		return true
	}
	if len(*s) >= maxSignatures {
		return false
	}
	s.insert(signature)
	return true
}

func (s *SignatureSet) insert(signature *model.LineSignature) {
	if at, found := s.Index(signature.ID()); !found {
		*s = slices.Insert(*s, at, signature)
	}
}

// Index returns the position of the signature with an id, and whether the set has it.
func (s SignatureSet) Index(id model.ID) (int, bool) {
	return slices.BinarySearchFunc(s, id, func(signature *model.LineSignature, id model.ID) int { return cmp.Compare(signature.ID(), id) })
}

// HasClusterEvidence reports whether an audit event or a snapshot told of the key.
func (s SignatureSet) HasClusterEvidence() bool {
	return slices.ContainsFunc(s, func(signature *model.LineSignature) bool { return signature.Action.FromCluster() })
}
