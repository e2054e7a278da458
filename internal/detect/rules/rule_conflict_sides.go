package rules

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A controller that has lost fewer than one in sideShare of the writes is no side of a fight.
const sideShare = 10

// side is a controller that loses writes in a conflict.
type side struct {
	Controller identity.ControllerID `cbor:"Controller"`
	Workload   model.Workload        `cbor:"Workload"`
	// Logged counts the losses in its own log, and Audited those in the audit log.
	Logged  int64    `cbor:"Logged,omitempty"`
	Audited int64    `cbor:"Audited,omitempty"`
	Site    string   `cbor:"Site,omitempty"`
	Images  []string `cbor:"Images,omitempty"`
	Suspect suspect  `cbor:"Suspect,omitzero"`
}

func (s *conflictState) side(controller identity.ControllerID, workload model.Workload) *side {
	at := slices.IndexFunc(s.Sides, func(known side) bool { return known.Controller == controller })
	if at < 0 {
		if len(s.Sides) == maxWriters {
			return &side{}
		}
		at, s.Sides = len(s.Sides), append(s.Sides, side{Controller: controller, Workload: workload})
	}
	return &s.Sides[at]
}

// noteLoss keeps each side's site and images apart. The candidate has those of its own operator.
func (c *candidate) noteLoss(by *Controller, line *model.Observation, echo bool) {
	workload := line.Source.Workload()
	s := c.Conflict.side(by.ID, workload)
	if s.Site = cmp.Or(s.Site, line.Detail.Site); echo && len(s.Images) > 0 {
		return
	}
	if s.Images = s.Suspect.blame(s.Images, line.Source.Image); !echo {
		s.Workload = workload
		s.Logged++
	}
	if (by.ID == c.Controller || workload == c.Workload) && slices.Contains(s.Images, line.Source.Image) {
		c.addImage(line.Source.Image)
	}
}

// fileUnderFirstSide gives a fight to the side whose name sorts first. Its problem, and so its mute,
// then does not depend on who happened to lose first. A side that logs its losses, or their call
// site, comes before one that does not.
func (r report) fileUnderFirstSide() {
	state := r.candidate.Conflict
	var losses int64
	for _, s := range state.Sides {
		losses += max(s.Logged, s.Audited)
	}
	sides := slices.DeleteFunc(slices.Clone(state.Sides), func(s side) bool {
		return max(s.Logged, s.Audited)*sideShare < losses || s.Logged == 0 && !r.candidate.Guessed
	})
	if len(sides) < 2 {
		return
	}
	if slices.ContainsFunc(sides, func(s side) bool { return s.Site != "" }) {
		sides = slices.DeleteFunc(sides, func(s side) bool { return s.Site == "" })
	}
	first := slices.MinFunc(sides, func(a, b side) int {
		return cmp.Or(cmp.Compare(a.Controller.Operator, b.Controller.Operator), cmp.Compare(a.Controller.Controller, b.Controller.Controller))
	})
	if first.Controller == r.candidate.Controller {
		return
	}
	r.Operator, r.Controller = model.OrNull(first.Controller.Operator), model.OrNull(first.Controller.Controller)
	r.OperatorNamespace, r.Site, r.Images = model.OrNull(first.Workload.Namespace), model.OrNull(first.Site), append([]string{}, first.Images...)
}
