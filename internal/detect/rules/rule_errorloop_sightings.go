package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
)

// keptSightings is how many pairs of error and image a controller remembers for an object.
const keptSightings = 8

// Sighting is an error that a controller logged in an image, whether or not it made a loop. A
// single one shows that the image has not fixed the problem. Its Passes count lines.
type Sighting struct {
	Wording model.ID `cbor:"Wording"`
	// Problem is the one that a loop with this error belongs to. It need not exist.
	Problem model.ID       `cbor:"Problem"`
	Run     model.ImageRun `cbor:"Run"`
}

// noteError records a failure's error against its image.
func (c *Controller) noteError(line *model.Observation, tentative bool) {
	if line.Source.Image == "" || line.Detail.Error == "" {
		return
	}
	seen := Sighting{Wording: c.wordingID(line.Detail.Error), Run: model.ImageRun{Image: line.Source.Image, Passes: 1, FirstSeen: line.Time, LastSeen: line.Time}}
	if at := slices.IndexFunc(c.Sightings, func(known Sighting) bool { return known.Wording == seen.Wording }); at >= 0 {
		seen.Problem = c.Sightings[at].Problem
	} else {
		seen.Problem = c.problemOfLoop(line.Detail.Error)
	}
	if tentative {
		c.Tentative = new(seen)
		return
	}
	c.addSighting(seen)
}

// confirmTentative records the error of a pass that has ended with no success.
func (c *Controller) confirmTentative() {
	if c.Tentative != nil {
		c.addSighting(*c.Tentative)
		c.Tentative = nil
	}
}

func (c *Controller) addSighting(seen Sighting) {
	at := slices.IndexFunc(c.Sightings, func(known Sighting) bool { return known.Wording == seen.Wording && known.Run.Image == seen.Run.Image })
	if at >= 0 {
		seen.Run.Include(c.Sightings[at].Run)
		c.Sightings = slices.Delete(c.Sightings, at, at+1)
	}
	c.Sightings = append(slices.Delete(c.Sightings, 0, max(0, len(c.Sightings)-keptSightings+1)), seen)
}

// problemOfLoop is the id of the problem that the controller's loop with an error would belong to.
func (c *Controller) problemOfLoop(text string) model.ID {
	f := Finding{Incident: model.Incident{
		Type: TypeErrorLoop, Cause: CauseUnknown, Object: c.object.identity,
		Operator: model.OrNull(c.ID.Operator), Controller: model.OrNull(c.ID.Controller),
	}}
	r := report{Draft: explain.Draft{Incident: &f.Incident}, finding: &f, object: c.object, lookup: NoLookup{}}
	r.groupBy(text)
	r.explainDependency(text, 0, nil)
	return f.ProblemGroup()
}
