package detect

import (
	"github.com/loopwatch/loopwatch/internal/model"
)

// actor is a controller within an operator. Either may be unknown.
type actor struct {
	Operator   string `cbor:"Operator"`
	Controller string `cbor:"Controller"`
}

// name is the best short name for the actor.
func (a actor) name() string {
	if a.Operator != "" {
		return a.Operator
	}
	return a.Controller
}

// role is where one signature's lines belong.
type role struct {
	object int
	actor  actor
	// away marks lines with no namespace that are judged under the key that they joined.
	away bool
}

// Roles is a cast with what its lines left unsaid worked out.
type Roles struct {
	cast  Cast
	roles []role
	types []model.Type
}

// Resolve works out which object and controller each signature belongs to. The signatures in
// homes are left to the keys that they have joined.
func Resolve(cast Cast, homes Homes) *Roles {
	r := &Roles{cast: cast, roles: make([]role, len(cast))}
	r.resolveObjects()
	for i, signature := range cast {
		r.roles[i].actor = actor{signature.Operator, r.controllerOf(i)}
		_, r.roles[i].away = homes[signature.ID()]
	}
	return r
}

// Extends reports whether every signature of earlier keeps its role in r, so that what was
// judged under earlier still stands.
func (r *Roles) Extends(earlier *Roles) bool {
	forward, backward := map[int]int{}, map[int]int{}
	for i, signature := range earlier.cast {
		at, found := r.cast.index(signature.ID())
		if !found {
			return false
		}
		was, is := earlier.roles[i], r.roles[at]
		if was.actor != is.actor || was.away != is.away {
			return false
		}
		if to, seen := forward[was.object]; seen && to != is.object {
			return false
		}
		if from, seen := backward[is.object]; seen && from != was.object {
			return false
		}
		forward[was.object], backward[is.object] = is.object, was.object
	}
	return true
}

// controllerOf gives a line that names no controller to the one that its operator names
// for the object: by key, else by a logger that logs passes, else by its own logger.
func (r *Roles) controllerOf(i int) string {
	signature := r.cast[i]
	if signature.Controller != "" {
		return signature.Controller
	}
	best, bestRank := signature.Logger, 0
	for j, other := range r.cast {
		if other.Operator != signature.Operator || r.roles[j].object != r.roles[i].object {
			continue
		}
		name, rank := controllerClaim(signature, other)
		if rank > bestRank || rank == bestRank && rank > 0 && name < best {
			best, bestRank = name, rank
		}
	}
	return best
}

// controllerClaim ranks how well other tells the controller of signature; zero is not at all.
func controllerClaim(signature, other *model.LineSignature) (name string, rank int) {
	switch {
	case other.Controller != "" && mentions(signature.Logger, other.Controller):
		return other.Controller, 6
	case other.Controller != "" && other.Action != model.ActionConflict:
		return other.Controller, 5
	case other.Controller != "":
		return other.Controller, 4
	case other.Logger == "":
		return "", 0
	case provesPass(other) && other.Logger == signature.Logger:
		return other.Logger, 3
	case provesPass(other):
		return other.Logger, 2
	case signature.Logger == "" && other.Action != model.ActionStep:
		return other.Logger, 1
	}
	return "", 0
}

func provesPass(signature *model.LineSignature) bool {
	switch signature.Action {
	case model.ActionStart, model.ActionMaybeStart, model.ActionEnd, model.ActionSuccess, model.ActionFailure:
		return true
	default:
		return signature.HasPass
	}
}
