package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// CauseCompetingWriter is another program that writes the same object.
const CauseCompetingWriter model.Cause = "competing-writer"

const (
	fixCompetingWriter     = "Give each field one owner. Patch only your own fields, or use server-side apply, and write only when something differs."
	adviceDuplicateReplica = "Scale the operator to one replica, or turn on its leader election."
	fixDuplicateReplica    = "Turn leader election on by default, with one lease name and namespace for all replicas."
)

const (
	// minFlips is how often a field must pass between two managers to be fought over.
	minFlips = 3
	// activeWithin is how near a candidate's last line a field manager must have written to be involved.
	activeWithin = 2 * time.Minute
)

// noteManagers adds to each candidate the field managers that wrote the object while it lasted.
// Ended candidates get them too, since a snapshot is often taken afterwards.
func (o *Object) noteManagers(snapshot *model.Snapshot) {
	for _, c := range o.Candidates {
		if c.rule.IsState {
			continue
		}
		if flip := snapshot.Flip; flip != nil && flip.Count >= minFlips && flip.First <= c.EndsAt && flip.Last >= c.First {
			c.Flip = flip
		}
		for _, manager := range snapshot.Managers {
			// A write from before the trouble is by whoever made the object, or set the trouble off.
			during := manager.Time > c.First && manager.Time.Sub(c.Last).Abs() <= activeWithin
			switch {
			case !during || slices.Contains(c.Managers, manager.Name) || isPerson(manager.Name):
			case len(c.Managers) >= maxWriters:
				o.reached.Add(limit.Writers)
			default:
				c.Managers = append(c.Managers, manager.Name)
			}
		}
	}
}

// isPerson reports whether a field manager is a command that someone typed.
func isPerson(manager string) bool { return sharePrefix(manager, "kubectl") }

// whoCompetes says who competes for the object, and over which field if that is known.
func (r report) whoCompetes() string {
	who := explain.Writers(r.Writers, 3)
	switch flip := r.candidate.Flip; {
	case flip != nil:
		return fmt.Sprintf("%s keep flipping %s", format.List(flip.Managers[:], 2), flip.Field)
	case len(r.Writers) == 1:
		return who + " keeps writing it"
	case len(r.Writers) == 2:
		return who + " both write it"
	}
	return who + " all write it"
}

// observeField names the field that keeps changing, if that is known.
func (r report) observeField() {
	if flip := r.candidate.Flip; flip != nil {
		r.Field = model.OrNull(flip.Field)
		r.Observe("%s passed between the field managers %s and %s %s.", flip.Field, flip.Managers[0], flip.Managers[1], format.Plural(flip.Count, "time"))
	} else if r.Field = model.OrNull(r.object.fieldOf(r.candidate)); r.Field != "" {
		r.Observe("The field that keeps changing is %s.", r.Field)
	}
}

// endBySource corrects the ending of an incident that no log showed. The operator logging on says
// nothing about it. It has recovered only if the audit log, or the watch, went on without it.
func (r report) endBySource() {
	c := r.candidate
	if !c.Ended || !c.Guessed || c.Recovered {
		return
	}
	lastSeen := r.lookup.LastLine(c.SeenBy)
	if c.Churn != nil || c.Flip != nil {
		lastSeen = max(lastSeen, r.object.SnapshotAt)
	}
	if r.Ending = model.EndedSilent; lastSeen.Sub(c.Last) >= stillLogging && (c.SeenBy != model.Workload{} || r.object.Snapshot.Live) {
		r.Ending = model.EndedRecovered
	}
}
