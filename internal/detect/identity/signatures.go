// Package identity works out which object and which controller each line belongs to.
//
// Lines state different parts of an object's type and namespace, and some name no
// controller. The answer is worked out from the set of line signatures seen for a key,
// so it does not depend on the order in which the lines arrived.
package identity

import (
	"cmp"
	"math"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A set grows in three steps. Up to maxDetailed it takes any signature. From there to
// maxSignatures it takes new ones without their wording, which is what varies most. Beyond
// that it takes them only as [Others], of which there are fewer than 200.
const (
	maxDetailed   = 256
	maxSignatures = 1024
)

// Others is the kind, the operator and the controller of lines that are over a limit. They
// are counted under this name, and no rule sees them: merged, they could pass for a hot loop.
const Others = "(others)"

// SignatureSet is the line signatures seen for one key, ordered by id.
type SignatureSet []*model.LineSignature

// Admit adds the observations' signatures to the set. It returns the observations that
// tell more than their signature does, in the same slice.
func (s *SignatureSet) Admit(observations []model.Observation, reached *limit.Set) []model.Observation {
	hasSteps := false
	for i := range observations {
		observation := &observations[i]
		observation.Signature = s.add(observation.Signature, reached)
		hasSteps = hasSteps || observation.Signature.IsBareStep()
	}
	if !hasSteps {
		return observations
	}
	return slices.DeleteFunc(observations, func(o model.Observation) bool {
		// A step that tells of a conflict has already given the conflict's own observation.
		return o.Signature.IsBareStep() && (o.Detail == nil || o.Detail.Rejected != nil || s.showsPasses(o.Signature.Operator))
	})
}

// showsPasses reports whether an operator logs its passes for the key. Its steps then add nothing.
func (s SignatureSet) showsPasses(operator string) bool {
	return slices.ContainsFunc(s, func(signature *model.LineSignature) bool {
		return signature.Operator == operator && signature.ProvesPass()
	})
}

// add returns the signature that stands for the given one in the set.
func (s *SignatureSet) add(signature *model.LineSignature, reached *limit.Set) *model.LineSignature {
	if s.insert(signature, maxDetailed) {
		return signature
	}
	reached.Add(limit.Signatures)
	plain := *signature
	plain.Phrase, plain.KindHint, plain.Logger = "", "", ""
	if plain.Action.FromCluster() {
		plain.Operator = ""
	}
	if signature = model.NewLineSignature(plain); s.insert(signature, maxSignatures) {
		return signature
	}
	plain.Operator, plain.Controller, plain.Type = Others, Others, model.Type{Kind: Others}
	signature = model.NewLineSignature(plain)
	s.insert(signature, math.MaxInt)
	return signature
}

// insert adds a signature unless the set already has most, and reports whether the set has it now.
func (s *SignatureSet) insert(signature *model.LineSignature, most int) bool {
	at, found := s.Index(signature.ID())
	if !found && len(*s) < most {
		*s, found = slices.Insert(*s, at, signature), true
	}
	return found
}

// Index returns the position of the signature with an id, and whether the set has it.
func (s SignatureSet) Index(id model.ID) (int, bool) {
	return slices.BinarySearchFunc(s, id, func(signature *model.LineSignature, id model.ID) int { return cmp.Compare(signature.ID(), id) })
}

// HasClusterEvidence reports whether an audit event or a snapshot told of the key.
func (s SignatureSet) HasClusterEvidence() bool {
	return slices.ContainsFunc(s, func(signature *model.LineSignature) bool { return signature.Action.FromCluster() })
}
