package identity

import "github.com/loopwatch/loopwatch/internal/model"

// Target is where the lines of one signature belong.
type Target struct {
	// Object is a position in [Resolution.Types].
	Object     int
	Controller ControllerID
	// Skip marks lines that are not evaluated under this key. They state no namespace and have
	// joined another key, or they are steps of an operator that logs its passes.
	Skip bool
}

// Resolution is a key's signatures, with what their lines left unsaid worked out.
type Resolution struct {
	Signatures SignatureSet
	// Targets has an item for each signature, in the same order.
	Targets []Target
	// Types has an item for each object that has this namespace and name.
	Types []model.Type
}

// Resolve works out which object and controller each signature belongs to.
func Resolve(signatures SignatureSet, namespaces ResolvedNamespaces) *Resolution {
	r := &Resolution{Signatures: signatures, Targets: make([]Target, len(signatures))}
	r.resolveObjects()
	for i, signature := range signatures {
		r.Targets[i].Controller = ControllerID{signature.Operator, r.controllerOf(i)}
		_, joined := namespaces[signature.ID()]
		r.Targets[i].Skip = joined || signature.IsBareStep() && signatures.showsPasses(signature.Operator)
	}
	return r
}

// Extends reports whether every signature of an earlier resolution keeps its target in r.
// If so, what was concluded under the earlier one still holds.
func (r *Resolution) Extends(earlier *Resolution) bool {
	forward, backward := map[int]int{}, map[int]int{}
	for i, signature := range earlier.Signatures {
		at, found := r.Signatures.Index(signature.ID())
		if !found {
			return false
		}
		was, is := earlier.Targets[i], r.Targets[at]
		if was.Controller != is.Controller || was.Skip != is.Skip {
			return false
		}
		// Objects may be numbered differently, but none may have split or merged.
		if to, seen := forward[was.Object]; seen && to != is.Object {
			return false
		}
		if from, seen := backward[is.Object]; seen && from != was.Object {
			return false
		}
		forward[was.Object], backward[is.Object] = is.Object, was.Object
	}
	return true
}
