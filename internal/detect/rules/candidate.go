package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// stateLasts is how long the incident of a rule with IsState stays open with no new evidence.
	stateLasts = 7 * 24 * time.Hour
	// Snapshots are dated when they arrive. Two that arrive within this time were read from one
	// file of past changes, so trouble that the first shows and the second ends is not reported.
	sameArrival = 5 * time.Second

	// A candidate keeps its first firstLines raw lines and its latest, up to keptLines in all.
	firstLines = 2
	keptLines  = 4
)

// candidate is a span of time in which one rule held for one object. It is reported as an
// incident unless it is pending, ignored, or only an effect of another candidate.
type candidate struct {
	Type  model.IncidentType `cbor:"Type"`
	First model.Time         `cbor:"First"`
	Last  model.Time         `cbor:"Last"`
	// PendingUntil is when it becomes an incident unless it is dropped first. It is zero once it is one.
	PendingUntil model.Time `cbor:"Opens,omitempty"`
	// SnapshotAt is the time of the snapshot that opened it, if one did.
	SnapshotAt model.Time `cbor:"Noticed,omitempty"`
	// EndsAt is when it ends unless more evidence comes, or when it has ended.
	EndsAt model.Time `cbor:"Until"`
	Ended  bool       `cbor:"Closed"`
	// Recovered tells that later evidence about the object shows the trouble to be over.
	Recovered bool           `cbor:"Recovered"`
	Count     int64          `cbor:"Count"`
	Highest   model.Severity `cbor:"Highest"`
	Current   model.Severity `cbor:"Current"`
	// Untimed tells that some of its lines had no time, so that no rate is known.
	Untimed bool `cbor:"Untimed"`

	Controller identity.ControllerID `cbor:"Actor"`
	Workload   model.Workload        `cbor:"Workload"`
	// Guessed tells that no log line has confirmed the controller.
	Guessed  bool             `cbor:"Guessed,omitempty"`
	Site     string           `cbor:"Site"`
	Error    string           `cbor:"Error"`
	Images   []string         `cbor:"Images"`
	Evidence []model.Evidence `cbor:"Evidence"`
	// Managers and Flip are what snapshots showed of the object's writers at the time.
	Managers []string    `cbor:"Managers,omitempty"`
	Flip     *model.Flip `cbor:"Flip,omitempty"`
	// Churn is the field that a watch shows changing, and Fields those that the audit log does.
	Churn  *model.Churn `cbor:"Churn,omitempty"`
	Fields fieldCounts  `cbor:"Fields,omitempty"`
	// SeenBy is the audit log's source, for a candidate that writes alone show.
	SeenBy model.Workload `cbor:"SeenBy,omitempty"`
	perCandidate

	rule *Rule `cbor:"-"`
}

// ongoing returns the candidate of a type that has not ended, or nil.
func (o *Object) ongoing(t model.IncidentType) *candidate {
	for _, c := range o.Candidates {
		if c.Type == t && !c.Ended {
			return c
		}
	}
	return nil
}

// open adds a candidate that a controller's passes show. Call [candidate.extend] on it next.
func (c *Controller) open(t model.IncidentType, first model.Time) *candidate {
	opened := &candidate{Type: t, First: first, Controller: c.ID, Workload: c.Workload, rule: Of(t)}
	c.object.Candidates = append(c.object.Candidates, opened)
	return opened
}

// openAt is like open, for a candidate that begins with a line. The line may belong to no pass.
func (c *Controller) openAt(t model.IncidentType, line *model.Observation) *candidate {
	opened := c.open(t, line.Time)
	opened.Workload = line.Source.Workload()
	return opened
}

// openFromAudit adds a candidate that a writer's writes show. Its controller is a guess: the one
// that logs most about the object, if that can be the writer.
func (o *Object) openFromAudit(t model.IncidentType, since model.Time, writer model.Writer) *candidate {
	opened := &candidate{Type: t, First: since, Guessed: true, rule: Of(t)}
	main := o.mainController()
	if main != nil {
		opened.Controller, opened.Workload = main.ID, main.Workload
	}
	if main == nil || opened.relationTo(writer) == otherWriter {
		opened.blame(writer)
	}
	o.Candidates = append(o.Candidates, opened)
	return opened
}

// blame takes a writer for the candidate's operator.
func (c *candidate) blame(writer model.Writer) {
	c.Workload = writer.Workload()
	c.Controller = identity.ControllerID{Operator: c.Workload.Name}
}

// openFromSnapshot adds a candidate that a snapshot shows. Its controller is a guess: the
// one that logs most about the object, else whoever last wrote its status.
func (o *Object) openFromSnapshot(t model.IncidentType, since model.Time, snapshot *model.Observation) *candidate {
	if !since.Dated() || since > snapshot.Time {
		since = snapshot.Time
	}
	opened := &candidate{Type: t, First: since, Count: 1, Guessed: true, SnapshotAt: snapshot.Time, rule: Of(t)}
	if main := o.mainController(); main != nil {
		opened.Controller, opened.Workload = main.ID, main.Workload
	} else {
		opened.Controller.Operator = snapshot.Detail.Snapshot.StatusManager()
	}
	o.Candidates = append(o.Candidates, opened)
	return opened
}

// extend records that the trouble was seen at a time, and ends if nothing follows within quiet.
func (c *candidate) extend(at model.Time, quiet time.Duration, severity model.Severity) {
	c.Last, c.EndsAt = at, at.Add(quiet)
	c.setSeverity(severity)
}

func (c *candidate) setSeverity(severity model.Severity) {
	c.Current, c.Highest = severity, max(c.Highest, severity)
}

// confirmController replaces a guessed controller by one whose log tells of the trouble.
func (c *candidate) confirmController(id identity.ControllerID, source *model.Source) {
	if c.Guessed {
		c.Controller, c.Workload, c.Guessed = id, source.Workload(), false
	}
}

func (c *candidate) pending() bool { return c.PendingUntil != 0 }

// recover ends a candidate on evidence that the trouble is over.
func (o *Object) recover(c *candidate, at model.Time) {
	if c.pending() || c.SnapshotAt != 0 && at.Sub(c.SnapshotAt) < sameArrival {
		o.drop(c)
		return
	}
	c.Ended, c.Recovered, c.Current, c.EndsAt = true, true, model.SeverityNone, max(at, c.Last)
}

// drop forgets a candidate that never was an incident.
func (o *Object) drop(c *candidate) {
	o.Candidates = slices.DeleteFunc(o.Candidates, func(other *candidate) bool { return other == c })
}

// addEvidence keeps an observation's raw line, and the image that logged it.
func (c *candidate) addEvidence(observation *model.Observation) {
	if !observation.Signature.Action.FromCluster() {
		c.addImage(observation.Source.Image)
	}
	c.addLine(observation)
}

func (c *candidate) addLine(observation *model.Observation) {
	if observation.Text == "" {
		return
	}
	if len(c.Evidence) == keptLines {
		c.Evidence = slices.Delete(c.Evidence, firstLines, firstLines+1)
	}
	c.Evidence = append(c.Evidence, observation.Evidence())
}
