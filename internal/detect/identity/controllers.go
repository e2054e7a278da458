package identity

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ControllerID names a controller within an operator. Either part may be unknown.
type ControllerID struct {
	Operator   string `cbor:"Operator"`
	Controller string `cbor:"Controller"`
}

// Name is the operator's name, else the controller's.
func (id ControllerID) Name() string { return cmp.Or(id.Operator, id.Controller) }

// String gives both parts where both are known.
func (id ControllerID) String() string {
	if id.Operator != "" && id.Controller != "" {
		return fmt.Sprintf("%s (controller %s)", id.Operator, id.Controller)
	}
	return id.Name()
}

// controllerOf names the controller of a signature. One that states none takes it from the
// same operator's other lines about the object, and otherwise from its own logger.
func (r *Resolution) controllerOf(i int) string {
	signature := r.Signatures[i]
	if signature.Controller != "" || signature.Action == model.ActionSign {
		return signature.Controller
	}
	best, bestRank := signature.Logger, 0
	for j, other := range r.Signatures {
		if other.Operator != signature.Operator || r.Targets[j].Object != r.Targets[i].Object {
			continue
		}
		name, rank := suggestedController(signature, other)
		if rank > bestRank || rank == bestRank && rank > 0 && name < best {
			best, bestRank = name, rank
		}
	}
	return best
}

// suggestedController returns the controller that other suggests for signature, and how
// strongly. A rank of zero is no suggestion.
func suggestedController(signature, other *model.LineSignature) (name string, rank int) {
	switch {
	case other.Controller != "" && strings.Contains(strings.ToLower(signature.Logger), strings.ToLower(other.Controller)):
		return other.Controller, 6
	case other.Controller != "" && other.Action != model.ActionConflict:
		return other.Controller, 5
	case other.Controller != "":
		return other.Controller, 4
	case other.Logger == "":
		return "", 0
	case other.ProvesPass() && other.Logger == signature.Logger:
		return other.Logger, 3
	case other.ProvesPass():
		return other.Logger, 2
	case signature.Logger == "" && other.Action != model.ActionStep:
		return other.Logger, 1
	}
	return "", 0
}
