package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/model"
)

// CauseUnknown is the cause of an incident whose rule can tell no better one.
const CauseUnknown model.Cause = "unknown"

// Rule is one incident type.
type Rule struct {
	Type model.IncidentType
	// Causes are all that the rule can give, besides [CauseUnknown].
	Causes []model.Cause
	// Noun names a harmful incident in a sentence, and must have a plural: "hot loop".
	Noun string
	// Unit is what an incident's count is of: "failed pass". It is empty if the count says nothing.
	Unit string
	// IsState marks trouble that lasts with no new evidence, such as a stall. Such an incident
	// has no rate, and neither silence nor a new image is a sign that it is over.
	IsState bool
	// RecoversByQuiet tells that it ends as recovered whenever its source goes on without it.
	// A silent ending then means that the source stopped.
	RecoversByQuiet bool

	// endsOnDelete makes the object's deletion end the incident as recovered.
	endsOnDelete bool
	// endsOnSuccess tells that onSuccess may end the incident. The server then looks at
	// the object again when a pass with no end line times out.
	endsOnSuccess bool
	// endsOnRestart ends the incident if the controller starts again and then logs no failure.
	endsOnRestart bool
	// needsSuccess tells that the trouble may last while the operator logs other things. For
	// the other rules, a log that goes on without it shows a recovery.
	needsSuccess bool
	// repeatsWithin is how long the log must go on for that, if the trouble is logged seldom.
	repeatsWithin time.Duration
	// suppresses lists the types that may be mere effects of this one. See [hooks.accountsFor].
	suppresses []model.IncidentType

	hooks hooks
}

// hooks is a rule's behaviour. A rule embeds [noHooks], and writes the ones that it needs.
//
// Observations come in time order, and may be replayed from a checkpoint. So a hook may
// depend only on its arguments and on stored state, never on the wall clock.
type hooks interface {
	// setDefaults fills in the rule's section of the thresholds, and requirements checks it.
	setDefaults(t *Thresholds)
	requirements(t *Thresholds) []requirement

	// These take what a controller logs. [counting.Listener] tells when the first five are called.
	onPass(c *Controller, line *model.Observation, alternated bool)
	onLine(c *Controller, line *model.Observation)
	onRejectedPass(c *Controller, line *model.Observation)
	onFailure(c *Controller, pass *counting.Pass, line *model.Observation)
	onSuccess(c *Controller, pass *counting.Pass)
	// onStep takes a line with no pass id that is neither a start nor an end, from an operator that
	// logs no passes for the object. Its Detail.Echo is the hash of its message.
	onStep(c *Controller, line *model.Observation)
	// onConflict takes a line about a rejected write to the object. An echo repeats an
	// earlier line's rejection, and an audited one was in the audit log first.
	onConflict(c *Controller, line *model.Observation, echo, audited bool)

	// These take what the audit log and snapshots show. In onRejection, logged tells
	// that onConflict has already had the same rejection from the controller's log.
	onWrite(o *Object, write *model.Observation)
	onRejection(c *Controller, write *model.Observation, logged bool)
	onSnapshot(o *Object, snapshot *model.Observation)
	// afterSnapshot runs after every rule's onSnapshot, for a rule that uses what another found.
	afterSnapshot(o *Object, snapshot *model.Observation)
	onDelete(o *Object)

	// accountsFor reports whether another candidate, of a type that the rule suppresses, is
	// only an effect of the rule's own. It is then reported as part of that one.
	accountsFor(o *Object, own, other *candidate) bool
	// isReportedElsewhere reports whether another object's incident covers the candidate.
	isReportedElsewhere(o *Object, own *candidate, lookup ClusterLookup) bool
	// isUnproven holds a candidate back until evidence about other keys bears it out.
	isUnproven(o *Object, own *candidate, lookup ClusterLookup) bool
	// isHarmless keeps a candidate at info, whatever severity it has reached.
	isHarmless(o *Object, own *candidate) bool

	// explain sets the incident's cause, and its summary, advice and fix. It has no default.
	explain(r report)
}

// noHooks does nothing in each hook.
type noHooks struct{}

func (noHooks) setDefaults(*Thresholds)                                     {}
func (noHooks) requirements(*Thresholds) []requirement                      { return nil }
func (noHooks) onPass(*Controller, *model.Observation, bool)                {}
func (noHooks) onLine(*Controller, *model.Observation)                      {}
func (noHooks) onStep(*Controller, *model.Observation)                      {}
func (noHooks) onRejectedPass(*Controller, *model.Observation)              {}
func (noHooks) onFailure(*Controller, *counting.Pass, *model.Observation)   {}
func (noHooks) onSuccess(*Controller, *counting.Pass)                       {}
func (noHooks) onConflict(*Controller, *model.Observation, bool, bool)      {}
func (noHooks) onWrite(*Object, *model.Observation)                         {}
func (noHooks) onRejection(*Controller, *model.Observation, bool)           {}
func (noHooks) onSnapshot(*Object, *model.Observation)                      {}
func (noHooks) afterSnapshot(*Object, *model.Observation)                   {}
func (noHooks) onDelete(*Object)                                            {}
func (noHooks) accountsFor(*Object, *candidate, *candidate) bool            { return false }
func (noHooks) isReportedElsewhere(*Object, *candidate, ClusterLookup) bool { return false }
func (noHooks) isUnproven(*Object, *candidate, ClusterLookup) bool          { return false }
func (noHooks) isHarmless(*Object, *candidate) bool                         { return false }

// Of returns the rule for a type. During a rolling upgrade, a newer replica may have stored
// a type that this one does not know. That gets a rule that only keeps the incident.
func Of(t model.IncidentType) *Rule {
	for _, rule := range table {
		if rule.Type == t {
			return rule
		}
	}
	return &Rule{Type: t, Noun: strings.ReplaceAll(string(t), "-", " "), hooks: unknownHooks{}}
}

type unknownHooks struct{ noHooks }

func (unknownHooks) explain(r report) {
	r.Summary = r.Object.String() + " has an incident of a type that this version of loopwatch does not know."
}

// Types lists every incident type.
func Types() []model.IncidentType {
	types := make([]model.IncidentType, len(table))
	for i, rule := range table {
		types[i] = rule.Type
	}
	return types
}

// Causes lists every cause.
func Causes() []model.Cause {
	causes := []model.Cause{CauseUnknown}
	for _, rule := range table {
		for _, cause := range rule.Causes {
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}
