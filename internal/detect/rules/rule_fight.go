package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// TypeFight is writers that keep undoing each other's changes. Patches are never rejected
// for a stale version, so there may be no conflict, and nothing in any log.
const TypeFight model.IncidentType = "fight"

var fightRule = Rule{
	Type: TypeFight, Noun: "fight", Unit: "change", RecoversByQuiet: true,
	Causes:       []model.Cause{CauseCompetingWriter, CauseDuplicateReplica},
	endsOnDelete: true,
	suppresses:   []model.IncidentType{TypeHotLoop},
	hooks:        fightHooks{},
}

// FightThresholds tell a fight from writers that each change an object now and then.
type FightThresholds struct {
	// A warning is Handovers within Window, over at least For. A handover is a write outside
	// status that follows another writer's.
	Handovers int           `yaml:"handovers"`
	Window    time.Duration `yaml:"window"`
	For       time.Duration `yaml:"for"`
	// Reverts is how often a watch must see a field return to an earlier value.
	Reverts int64 `yaml:"reverts"`
	// Quiet is how long without either ends the incident.
	Quiet time.Duration `yaml:"quiet"`
}

// handovers follows who writes an object outside status.
type handovers struct {
	Latest model.Write `cbor:"Latest"`
	// Turn has the fields that the latest writer has changed since it took over, if all are known.
	Turn []string `cbor:"Turn,omitempty"`
	// Times are those of the latest handovers, oldest first.
	Times []model.Time `cbor:"Times,omitempty"`
	// The rest is about all handovers since First, which followed a quiet spell.
	First   model.Time   `cbor:"First,omitempty"`
	Count   int64        `cbor:"Count,omitempty"`
	Writers writerCounts `cbor:"Writers,omitempty"`
	Fields  fieldCounts  `cbor:"Fields,omitempty"`
}

// add records a handover, and reports whether there are now enough for a fight. No more than a
// quarter of the threshold counts within a quarter of For, so one flurry of writes is not enough.
func (h *handovers) add(at model.Time, limits *FightThresholds) bool {
	h.Count++
	if quarter := len(h.Times) - (limits.Handovers+3)/4; quarter < 0 || at.Sub(h.Times[quarter]) >= limits.For/4 {
		h.Times = append(slices.Delete(h.Times, 0, max(0, len(h.Times)-limits.Handovers+1)), at)
	}
	return len(h.Times) >= limits.Handovers && at.Sub(h.Times[0]) <= limits.Window && at.Sub(h.First) >= limits.For
}

type fightState struct {
	// Writers counts the handovers that the audit log shows, by who took over.
	Writers writerCounts `cbor:"Writers,omitempty"`
}

// sides returns the two main writers. Where only a watch tells, they are field managers, and
// one manager may be on both sides.
func (c *candidate) sides() (sides [2]model.Writer) {
	if main := c.Fight.Writers.main(); len(main) >= 2 {
		sides = [2]model.Writer{main[0].Writer, main[1].Writer}
	} else if c.Churn != nil {
		for i, manager := range []string{c.Churn.Managers[0], c.Churn.Managers[len(c.Churn.Managers)-1]} {
			sides[i] = model.Writer{User: manager, Agent: manager}
		}
	}
	// The order must not depend on who wrote first, since the first side names the problem's operator.
	slices.SortFunc(sides[:], func(a, b model.Writer) int {
		return cmp.Or(cmp.Compare(unlikeAnOperator(a), unlikeAnOperator(b)), cmp.Compare(a.User, b.User), cmp.Compare(a.Agent, b.Agent))
	})
	return sides
}

func unlikeAnOperator(w model.Writer) int {
	switch {
	case kube.IsComponent(w):
		return 2
	case w.Operator == "":
		return 1
	}
	return 0
}

type fightHooks struct{ noHooks }

func (fightHooks) setDefaults(t *Thresholds) {
	t.Fight = FightThresholds{Handovers: 20, Window: 10 * time.Minute, For: time.Minute, Reverts: 6, Quiet: 5 * time.Minute}
}

func (fightHooks) requirements(t *Thresholds) []requirement {
	return []requirement{
		// The upper bound limits the times that are stored per object.
		{"fight.handovers", "must be from 2 to 200", t.Fight.Handovers >= 2 && t.Fight.Handovers <= 200},
		{"fight.window", "must be at least fight.for", t.Fight.Window >= t.Fight.For},
		positive("fight.for", t.Fight.For),
		{"fight.reverts", "must be at least 2", t.Fight.Reverts >= 2},
		positive("fight.quiet", t.Fight.Quiet),
	}
}

func (fightHooks) onWrite(o *Object, observation *model.Observation) {
	at, write := observation.Time, observation.Detail.Write
	fields, known := contestable(observation.Detail.Fields)
	if write.Status || known && len(fields) == 0 {
		return
	}
	h, limits := o.Handovers, &o.thresholds().Fight
	if h == nil || write.Creates {
		o.Handovers = &handovers{Latest: *write, Turn: fields}
		return
	}
	previous, before := h.Latest, h.Turn
	h.Latest, h.Turn = *write, fields
	if relationOf(write.Writer, previous.Writer) == sameWriter {
		h.Turn = bothFields(before, fields)
		return
	}
	// Two updates of one resourceVersion can both go through only if the first changed nothing.
	unchanged := write.Version != "" && write.Version == previous.Version
	if unchanged || !mayOverlap(before, fields) || kube.IsComponent(write.Writer) && kube.IsComponent(previous.Writer) {
		return
	}
	if len(h.Times) == 0 || at.Sub(h.Times[len(h.Times)-1]) > limits.Quiet {
		*h = handovers{Latest: *write, Turn: fields, First: at}
	}
	h.Writers.add(write, o.reached)
	h.Fields.add(fields)
	fight := o.ongoing(TypeFight)
	if enough := h.add(at, limits); fight == nil && !enough {
		return
	}
	if fight == nil {
		fight = o.openFromAudit(TypeFight, h.First, write.Writer)
		fight.Fight = &fightState{}
	}
	fight.Count, fight.Fight.Writers, fight.Fields = max(fight.Count, h.Count), slices.Clone(h.Writers), slices.Clone(h.Fields)
	fight.SeenBy = observation.Source.Workload()
	o.extendFight(fight, at, limits)
}

func (fightHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	reverts, limits := o.Snapshot.Reverts, &o.thresholds().Fight
	if reverts == nil || reverts.Count < limits.Reverts || reverts.Last <= o.LastRevert || o.keptByKubernetes(reverts) || kube.IsRequestField(reverts.Field) {
		return
	}
	o.LastRevert = reverts.Last
	fight := o.ongoing(TypeFight)
	if fight == nil {
		fight = o.openFromSnapshot(TypeFight, reverts.First, snapshot)
		fight.Fight = &fightState{}
	}
	fight.Churn, fight.Count = reverts, max(fight.Count, reverts.Count)
	fight.addLine(snapshot)
	o.extendFight(fight, max(fight.Last, reverts.Last), limits)
}

func (o *Object) extendFight(fight *candidate, at model.Time, limits *FightThresholds) {
	// A slow fight must not end between two of its turns.
	const missedTurns = 3
	fight.extend(at, max(limits.Quiet, missedTurns*at.Sub(fight.First)/time.Duration(fight.Count)), model.SeverityWarning)
	sides, conflict := fight.sides(), o.ongoing(TypeConflict)
	fight.blame(sides[0])
	o.Facts.Fight = &model.Fight{Writers: sides, First: fight.First, Last: at, Rejected: conflict != nil && o.isLostToOthers(conflict), Changes: fight.Count}
}

// accountsFor takes a loop that shows only in the fight's own writes.
func (fightHooks) accountsFor(_ *Object, fight, hotLoop *candidate) bool {
	return hotLoop.Guessed && hotLoop.within(fight)
}

// isReportedElsewhere is true where the same writers lose writes to each other on the object's owner or sibling.
func (fightHooks) isReportedElsewhere(o *Object, fight *candidate, lookup ClusterLookup) bool {
	sides := fight.sides()
	return o.isEffectOfFight(fight, sides[:], lookup)
}

func (fightHooks) explain(r report) {
	fight, sides := r.candidate, r.candidate.sides()
	r.finding.Provisional = true
	r.endBySource()
	r.Cause, r.Writers = CauseCompetingWriter, fight.Fight.Writers.names()
	if len(r.Writers) == 0 {
		r.Writers = slices.Clone(fight.Churn.Managers)
	}
	// One pair of writers is one problem, however many objects they fight over.
	r.finding.Wording = strings.Join([]string{sides[0].User, sides[0].Agent, sides[1].User, sides[1].Agent}, " ")

	for _, w := range fight.Fight.Writers.main() {
		r.Observe("By the audit log, %s wrote it right after another writer %s.", fight.Fight.Writers.label(w.Writer), format.Plural(w.Writes, "time"))
	}
	what := r.Object.String()
	if r.Field = model.OrNull(r.object.fieldOf(fight)); r.Field != "" {
		what = fmt.Sprintf("%s of %s", r.Field, r.Object)
	}
	switch {
	case fight.Churn != nil:
		r.Observe("A watch saw %s return to an earlier value %s.", r.Field, format.Plural(fight.Churn.Count, "time"))
	case r.Field != "":
		r.Observe("The writes change %s most often.", r.Field)
		r.Infer("They take turns, so each most likely undoes the other's change.")
	default:
		r.Infer("They take turns, so each most likely undoes the other's change.")
		r.needField()
	}

	r.observeOwner()

	changes := format.Plural(fight.Count, "change") + r.Pace()
	r.Summary = fmt.Sprintf("%s keep undoing each other on %s: %s.", explain.Writers(r.Writers, 3), what, changes)
	r.Advice = "See what each of them sets: " + r.kubectl("get", "-o yaml --show-managed-fields --watch") + ". Then take the field, or the object, out of one's scope."
	r.Fix = fixCompetingWriter
	switch {
	case relationOf(sides[0], sides[1]) == otherReplica:
		r.Cause, r.Writers = CauseDuplicateReplica, fight.Fight.Writers.pods()
		r.Summary = fmt.Sprintf("Pods %s take turns writing %s: %s.", format.List(r.Writers, 2), what, changes)
		r.Advice, r.Fix = adviceDuplicateReplica, fixDuplicateReplica
	case len(r.Writers) == 1:
		r.Summary = fmt.Sprintf("%s keeps changing %s back and forth: %s.", explain.Writers(r.Writers, 1), what, changes)
		r.Infer("It has one field manager, so most likely two objects or two replicas of that operator want different values.")
	}
}
