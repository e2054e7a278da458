package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// TypeStuckDeleting is an object that a finalizer keeps from being deleted.
const TypeStuckDeleting model.IncidentType = "stuck-deleting"

var deletingRule = Rule{
	Type: TypeStuckDeleting, Noun: "stuck deletion", IsState: true,
	Causes:       []model.Cause{CauseOperatorDown},
	endsOnDelete: true,
	suppresses:   []model.IncidentType{TypeErrorLoop, TypeStalled},
	hooks:        deletingHooks{},
}

// lastPassEndsWithin is how long after an object has gone a pass that was under way may still fail.
const lastPassEndsWithin = 10 * time.Second

// DeletingThresholds tell a stuck deletion from a slow one.
type DeletingThresholds struct {
	// For is how long a finalizer may hold an object, and WhileWorking how long if its controller
	// is seen to work on it without error.
	For          time.Duration `yaml:"for"`
	WhileWorking time.Duration `yaml:"while_working"`
}

type deletingState struct {
	Finalizers []string `cbor:"Finalizers"`
	// Working tells that the controller has worked on the deletion without error.
	Working  bool     `cbor:"Working,omitempty"`
	Activity activity `cbor:"Activity"`
}

type deletingHooks struct{ noHooks }

func (deletingHooks) setDefaults(t *Thresholds) {
	t.StuckDeleting = DeletingThresholds{For: 10 * time.Minute, WhileWorking: 30 * time.Minute}
}

func (deletingHooks) requirements(t *Thresholds) []requirement {
	return []requirement{positive("stuck_deleting.for", t.StuckDeleting.For), positive("stuck_deleting.while_working", t.StuckDeleting.WhileWorking)}
}

func (deletingHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	s, at, stuck := o.Snapshot, snapshot.Time, o.ongoing(TypeStuckDeleting)
	finalizers, slow := holders(s)
	// Another deletionTimestamp is another object's, of the same name.
	if stuck != nil && (len(finalizers) == 0 || s.DeletionTime > stuck.Last) {
		o.recover(stuck, at)
		stuck = nil
	}
	if len(finalizers) == 0 {
		return
	}
	failure, did, limits := o.deletionError(), o.activity(), o.mainThresholds().StuckDeleting
	passesGoOn := did.PassBegan >= s.DeletionTime && at.Sub(did.PassBegan) < limits.For
	working := failure == "" && (passesGoOn || o.lastStatusWrite() >= s.DeletionTime || s.LastTransition() >= s.DeletionTime)
	if stuck == nil {
		if waited := at.Sub(s.DeletionTime); waited < limits.For || (working || slow && failure == "") && waited < limits.WhileWorking {
			return
		}
		stuck = o.openWaiting(TypeStuckDeleting, s.DeletionTime, snapshot)
	}
	stuck.Deleting, stuck.Error = &deletingState{Finalizers: finalizers, Working: working, Activity: did}, failure
	if loop := o.ongoing(TypeErrorLoop); loop != nil && stuck.Site == "" {
		stuck.Site, stuck.Images, stuck.Evidence = loop.Site, slices.Clone(loop.Images), slices.Clone(loop.Evidence)
		stuck.addEvidence(snapshot)
	}
	stuck.extend(at, stateLasts, model.SeverityWarning)
}

// remainingFinalizer finds the names in a Namespace's NamespaceFinalizersRemaining condition.
var remainingFinalizer = regexp.MustCompile(`([\w./-]+) in \d+ resource instances`)

// holders returns the finalizers that should have let a deleted object go by now, and whether
// they are known to be slow.
func holders(s *model.Snapshot) (finalizers []string, slow bool) {
	waitsWhileInUse := func(name string) bool { return kube.FinalizerWait(name) == kube.WaitsWhileInUse }
	if s.DeletionTime == 0 || s.Paused || slices.ContainsFunc(s.Finalizers, waitsWhileInUse) {
		return nil, false
	}
	finalizers = slices.Clone(s.Finalizers)
	for _, c := range s.Conditions {
		switch {
		case c.Status != "True":
		case c.Type == "NamespaceFinalizersRemaining":
			for _, match := range remainingFinalizer.FindAllStringSubmatch(c.Message, -1) {
				finalizers, slow = append(finalizers, match[1]), true
			}
		case strings.HasPrefix(c.Type, "NamespaceDeletion"):
			finalizers = append(finalizers, "kubernetes")
		}
	}
	finalizers = slices.DeleteFunc(finalizers, func(name string) bool {
		wait := kube.FinalizerWait(name)
		slow = slow || wait == kube.WaitsForCloud
		return wait == kube.WaitsForDependents || wait == kube.WaitsWhileInUse
	})
	slices.Sort(finalizers)
	return slices.Compact(finalizers), slow
}

// deletionError returns the error that the deletion last met, by the log, Events or status, or nothing.
func (o *Object) deletionError() string {
	since := o.Snapshot.DeletionTime
	for _, c := range o.Controllers {
		if outcomes := c.OutcomesAt(o.SnapshotAt); outcomes.LastFailure >= since && outcomes.LastClean == 0 && len(outcomes.Errors) > 0 {
			return outcomes.Errors[len(outcomes.Errors)-1]
		}
	}
	if h := o.Events; h != nil && len(h.Warnings) > 0 && h.Warnings[0].Latest.Last >= max(since, h.Succeeded) {
		return h.Warnings[0].Latest.Message
	}
	for _, c := range o.Snapshot.Conditions {
		if c.Changed >= since && (c.Status == "True" && condition.IsNegative(c) || condition.SaysFailed(c) && condition.MentionsFailure(c)) {
			return c.Message
		}
	}
	return ""
}

func (deletingHooks) onFailure(c *Controller, _ *counting.Pass, line *model.Observation) {
	o := c.object
	if stuck := o.ongoing(TypeStuckDeleting); stuck != nil && !c.ignored {
		if o.isOwnDeletion(line.Detail.Error) {
			o.recover(stuck, line.Time)
			return
		}
		stuck.confirmController(c.ID, line.Source)
		stuck.Deleting.Working = false
		c.object.replaceError(stuck, line.Detail.Error)
		stuck.addEvidence(line)
	}
	// Passes that go on failing after an audited delete show that a finalizer held the object.
	if o.AuditedDelete == 0 || line.Time.Sub(o.AuditedDelete) < lastPassEndsWithin || o.ongoing(TypeErrorLoop) != nil || o.isOwnDeletion(line.Detail.Error) {
		return
	}
	for _, loop := range o.Candidates {
		if loop.Type == TypeErrorLoop && loop.Controller == c.ID && loop.Recovered && loop.EndsAt == o.AuditedDelete {
			loop.Ended, loop.Recovered = false, false
			loop.Count++
			loop.extend(line.Time, c.thresholds.ErrorLoop.Quiet, model.SeverityWarning)
		}
	}
}

// observeDeletion takes a watch's deletion for the object's end. An audited delete is only a
// request, which a finalizer may hold up.
func (o *Object) observeDeletion(deletion *model.Observation) {
	if detail := deletion.Detail; detail != nil && detail.Write != nil {
		o.AuditedDelete = deletion.Time
		if detail.Snapshot != nil && len(detail.Snapshot.Finalizers) > 0 {
			o.observeSnapshot(deletion)
		}
		if o.Snapshot != nil && len(o.Snapshot.Finalizers) > 0 {
			return
		}
	}
	o.existedAt(0)
	o.deleted(deletion.Time)
}

// accountsFor takes the failures of the deletion.
func (deletingHooks) accountsFor(_ *Object, stuck, failing *candidate) bool {
	return failing.overlaps(stuck) && (!stuck.Ended || failing.Last <= stuck.EndsAt)
}

func (deletingHooks) explain(r report) {
	stuck, state := r.candidate, r.candidate.Deleting
	r.groupAcrossControllers(strings.Join(state.Finalizers, " "))
	held := "the finalizer " + state.Finalizers[0]
	if len(state.Finalizers) > 1 {
		held = "the finalizers " + format.List(state.Finalizers, 3)
	}
	waited := format.Duration(stuck.Last.Sub(stuck.First))
	r.Observe("Its deletion began%s, and %s later it was still held by %s.", explain.At(stuck.First), waited, held)
	r.Summary = fmt.Sprintf("%s has been deleting for %s, held by %s%s.", r.Object, waited, held, explain.Because(stuck.Error))
	r.Fix = "Say in a condition what the clean-up waits for, and let it succeed when what it removes is already gone."

	// A quiet operator shows that it has stopped only by failing to retry.
	did := state.Activity
	retryDue := stuck.Error != "" && stuck.Last.Sub(did.PassBegan) > r.object.mainThresholds().ErrorLoop.Gap
	stopped := r.explainSilence(did, stuck.Last) && (did.LogsPasses && did.PassBegan < stuck.First || did.PassBegan != 0 && retryDue)
	switch {
	case stuck.Error == "" && r.joinFault():
	case stopped:
		r.blameStoppedOperator()
	case stuck.Error != "":
		r.Observe("The clean-up fails%s.", explain.Because(stuck.Error))
		r.Advice = cleanUpStep(stuck.Error) + ", and the deletion will finish by itself. See its Events: " + r.kubectl("describe", "") + "."
	case state.Working:
		r.Observe("The controller has worked on it since, with no error.")
		r.Advice = "See what the clean-up waits for: " + r.kubectl("describe", "") + "."
	default:
		r.Advice = "Check that the operator that owns the finalizer is still installed and running: " + r.operatorPods() + "."
	}
	r.Advice += " Removing the finalizer by hand skips the clean-up, and leaves behind whatever it would have deleted, such as cloud resources or data."
}

// cleanUpSteps are the first steps for the ways in which a clean-up fails.
var cleanUpSteps = []struct {
	failure *regexp.Regexp
	step    string
}{
	{regexp.MustCompile(`(?i)not ?empty`), "Save what is still needed of the contents that the error names, then empty it"},
	{regexp.MustCompile(`(?i)deletion.?protect|termination.?protect|protected (?:from|against) delet`), "If it is meant to go, switch off the deletion protection that the error names"},
	{regexp.MustCompile(`\b(?i:in use)\b|InUse|DependencyViolation|(?i:has depend[ae]n|still (?:attached|referenced))`), "Detach or delete what still uses the resource that the error names"},
	{regexp.MustCompile(`(?i)forbidden|denied|unauthori[sz]ed|not authori[sz]ed`), "Give the operator back the access that the error names"},
	{regexp.MustCompile(notFound), "Restore what the clean-up needs, which the error names"},
}

func cleanUpStep(failure string) string {
	for _, known := range cleanUpSteps {
		if known.failure.MatchString(failure) {
			return known.step
		}
	}
	return "Clear what the error says is in the way of the clean-up"
}

// observeDeletionUnderWay adds to a failure's explanation that it is a deletion that fails.
func (r report) observeDeletionUnderWay() {
	if s := r.object.Snapshot; s != nil && s.DeletionTime != 0 && s.DeletionTime <= r.candidate.Last && len(s.Finalizers) > 0 {
		r.Observe("Its deletion began%s, and is held by %s.", explain.At(s.DeletionTime), format.List(s.Finalizers, 3))
	}
}
