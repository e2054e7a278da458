package detect

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// stillLogging is how long a source must have logged after an episode's last line to
// show that the trouble stopped, and not the source.
const stillLogging = 30 * time.Second

// Finding is an incident, without its ids and problem, and what is needed to track it.
type Finding struct {
	model.Incident
	// Wording is the error without its variable parts, where that tells problems apart.
	Wording string
	// Retired is the time of the observation after which nothing could change the
	// incident, or zero while something can.
	Retired model.Time

	// waiting tells that news from the surroundings could change the finding.
	waiting bool
}

// ControllerCounts are one controller's share of a key's counts.
type ControllerCounts struct {
	Controller string
	model.Counts
}

// Verdict is what a machine concludes about its key.
type Verdict struct {
	// Objects are those with a count, an incident or a trace.
	Objects []model.ObjectSummary
	// Findings leaves out those that were retired before the machine's checkpoint.
	Findings    []Finding
	Controllers []ControllerCounts
	Images      []ImageCount
	// Due is when the verdict may change with no new evidence, or zero.
	Due model.Time
	// Waiting tells that news from the surroundings could change the verdict, and Watching
	// that it could change an open incident.
	Waiting, Watching bool
}

// Conclude gives the verdict as of now, on evidence that last arrived at a time, or zero.
// The machine must not be used afterwards.
func (m *Machine) Conclude(now, arrived model.Time) Verdict {
	verdict := Verdict{Findings: m.retired}
	for _, o := range m.objects {
		verdict.Due = sooner(verdict.Due, o.conclude(now, arrived))
		told := false
		for _, e := range o.Episodes {
			if finding, ok := m.tell(o, e); ok {
				verdict.Findings, told = append(verdict.Findings, finding), true
			}
		}
		if summary := o.summary(); told || summary.Counts != (model.Counts{}) || summary.ClusterFacts != nil {
			verdict.list(summary)
		}
		for _, l := range o.allLanes() {
			verdict.count(l.Actor.Controller, l.counts())
			verdict.countImages(l)
		}
	}
	for _, finding := range verdict.Findings {
		verdict.Waiting = verdict.Waiting || finding.waiting
		verdict.Watching = verdict.Watching || finding.waiting && finding.State == model.StateOpen
	}
	return verdict
}

// conclude brings the episodes up to now, and returns when one may next change by itself.
func (o *object) conclude(now, arrived model.Time) (due model.Time) {
	if len(o.Episodes) == 0 {
		return 0
	}
	passOver := o.settleOver(now, true)
	for _, e := range o.Episodes {
		if e.stands() && !e.Closed {
			e.Until = max(e.Until, arrived.Add(standingFor))
		}
		if arrived != 0 && e.Last > arrived {
			e.Until = min(e.Until, arrived.Add(standingFor)) // Lines from the future keep nothing open for ever.
		}
	}
	o.advance(now, now)
	for _, e := range o.Episodes {
		if e.Closed {
			continue
		}
		if due = sooner(sooner(due, e.Until), e.Opens); e.Type == model.TypeErrorLoop || e.Type == model.TypeStalled {
			due = sooner(due, passOver)
		}
	}
	return due
}

// list adds an object. Two whose types differ only in how surely they are known are one.
func (v *Verdict) list(summary model.ObjectSummary) {
	for i := range v.Objects {
		if known := &v.Objects[i]; known.ID == summary.ID {
			known.Counts = known.Plus(summary.Counts)
			known.FirstSeen, known.LastSeen = min(known.FirstSeen, summary.FirstSeen), max(known.LastSeen, summary.LastSeen)
			return
		}
	}
	v.Objects = append(v.Objects, summary)
}

func (v *Verdict) count(controller string, counts model.Counts) {
	for i := range v.Controllers {
		if known := &v.Controllers[i]; known.Controller == controller {
			known.Counts = known.Plus(counts)
			return
		}
	}
	v.Controllers = append(v.Controllers, ControllerCounts{controller, counts})
}

// tell turns an episode into an incident, unless it is ignored or part of another's story.
func (m *Machine) tell(o *object, e *episode) (Finding, bool) {
	if e.Opens != 0 || o.toldBy(e) != nil || o.toldByChild(e) || m.rules.ignores(o.identity, e.Actor) {
		return Finding{}, false
	}
	incident := model.Incident{
		Type: e.Type, State: model.StateOpen, Object: o.identity, ObjectID: objectID(o.identity),
		Operator: model.OrNull(e.Actor.Operator), OperatorNamespace: model.OrNull(e.Workload.Namespace),
		Controller: model.OrNull(e.Actor.Controller),
		FirstSeen:  e.First, LastSeen: e.Last, Count: e.Count, PerMinute: e.perMinute(),
		Site: model.OrNull(e.Site), Error: model.OrNull(e.Error),
		Writers: []string{}, Images: append([]string{}, e.Images...), Evidence: e.Evidence,
		Observed: []string{}, Inferred: []string{}, Missing: []string{},
	}
	incident.Severity, incident.CurrentSeverity = o.severities(e)
	if e.Closed {
		incident.State, incident.Ending, incident.EndedAt = model.StateResolved, model.EndedSilent, e.Until
		if e.Recovered || !e.Untimed && !e.stands() && m.surroundings.LastLine(e.Workload).Sub(e.Last) >= stillLogging {
			incident.Ending = model.EndedRecovered
		}
	}
	finding := Finding{Incident: incident}
	account{&finding, o, e, m.surroundings}.explain()
	finding.waiting = finding.waiting || incident.Ending == model.EndedSilent && incident.LastSeen.Dated() && !e.stands()
	return finding, true
}

// perMinute claims a rate only over a span that is long enough to have one.
func (e *episode) perMinute() *float64 {
	span := e.Last.Sub(e.First)
	if e.Untimed || e.stands() || e.Count < 3 || span < 10*time.Second {
		return nil
	}
	rate := float64(int64(float64(e.Count-1)/span.Minutes()*10+0.5)) / 10
	return &rate
}

// objectID changes when later lines first state the object's kind or group.
func objectID(object model.Object) model.ID {
	scope := "unknown"
	if object.Namespace.Known {
		scope = "stated"
	}
	return model.NewID("object", object.Cluster, scope, object.Namespace.Value, object.Name,
		strings.ToLower(object.Label()), object.Group.Value)
}

// FirstID is the id that an incident is given when it is first found.
func (f *Finding) FirstID() model.ID {
	return model.NewID("incident", f.ObjectID.String(), string(f.Type), model.ID(f.FirstSeen).String())
}
