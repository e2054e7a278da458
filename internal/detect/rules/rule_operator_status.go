package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// This file has the operator faults that Pods and Leases show. A scan may look only once, so each
// status tells how long the trouble has lasted.

const (
	// The kubelet restarts a container at once, then after firstBackOff, which doubles up to
	// longestBackOff. It starts afresh after a run of backOffResets.
	firstBackOff, longestBackOff, backOffResets = 10 * time.Second, 5 * time.Minute, 10 * time.Minute
	// startTakes is how long a pod may take to be scheduled and pull its image.
	startTakes = 5 * time.Minute
	// provesWell is how long an operator must run after a crash to show a recovery.
	provesWell = 2 * time.Minute
)

// statusHistory is what is remembered of an operator's statuses.
type statusHistory struct {
	// Proof tells why the workload is an operator, whatever it logs.
	Proof string `cbor:"Proof,omitempty"`
	// Crashing and Down are when each was last shown. A later incident does not reach back past that.
	Crashing model.Time `cbor:"Crashing,omitempty"`
	Down     model.Time `cbor:"Down,omitempty"`
}

func (c *Controller) observeStatus(line *model.Observation) {
	o, status := c.object, line.Detail.Operator
	if status == nil {
		return
	}
	if o.Statuses == nil {
		o.Statuses = &statusHistory{}
	}
	o.Statuses.Proof = cmp.Or(status.Proof, o.Statuses.Proof)
	if status.Exit != nil {
		c.observeContainerExit(line, status.Exit)
	}
	if status.Down != nil {
		c.observeDowntime(line, status.Down)
	}
	for _, fault := range o.Candidates {
		if fault.Fault == nil || fault.Ended {
			continue
		}
		ranOn := fault.Fault.Exit != nil && status.Working && line.Time.Sub(fault.Last) >= provesWell
		switch {
		case status.Removed, status.Working && fault.isDowntime(), ranOn && status.Exit == nil:
			o.recover(fault, line.Time)
		case ranOn:
			fault.Recovered = true // The same container may end again, so the fault waits out its quiet time.
		}
	}
}

func (c *candidate) isDowntime() bool { return c.Fault != nil && c.Fault.Cause == CauseDown }

func (c *Controller) observeDowntime(line *model.Observation, down *model.Downtime) {
	limits, lasted, history := &c.thresholds.OperatorFault, line.Time.Sub(down.Since), c.object.Statuses
	if lasted < limits.DownFor || down.Lease == "" && lasted < startTakes {
		return
	}
	fault := c.fault(CauseDown, line, nil)
	if fault.Fault.Down == nil {
		fault.First = max(down.Since, history.Down+1)
	}
	fault.Fault.Down, fault.Error, fault.Count, history.Down = down, down.Reason, 1, line.Time
	if lasted >= limits.CriticalAfter {
		fault.setSeverity(model.SeverityCritical)
	}
}

// observeContainerExit adds an exit to the fault that the log gave for it. Failing that, it is a
// crash if it is one of a loop, or an OOM kill, which logs nothing.
func (c *Controller) observeContainerExit(line *model.Observation, exit *model.ContainerExit) {
	o, limits := c.object, &c.thresholds.OperatorFault
	at := min(exit.Ended, line.Time)
	if exit.BackingOff {
		at = line.Time
	}
	if line.Time.Sub(at) >= limits.Quiet {
		return
	}
	looping, since := isLooping(exit, limits.Restarts), at
	if looping {
		since = loopBegan(exit, at)
	}
	fault := o.openFault(func(f *faultState) bool {
		return f.Exits != nil && !f.Unexplained && exit.Ended.Sub(f.Exits.Last).Abs() <= shutdownTakes
	})
	if fault == nil && (looping || exit.OutOfMemory()) {
		fault = c.crashOf(line, max(since, min(o.Statuses.Crashing+1, at)), at)
	}
	if fault == nil {
		return
	}
	state := fault.Fault
	if state.Exit == nil || state.Exit.Ended != exit.Ended {
		fault.addEvidence(line)
	}
	if state.Exit, state.Pod = exit, line.Source.Pod; state.Unexplained {
		fault.Count = max(fault.Count, 1)
		if looping {
			fault.Count = max(fault.Count, exit.Restarts)
		}
	}
	if at > fault.Last {
		fault.Recovered = false
		fault.extend(at, limits.Quiet, max(fault.Current, model.SeverityWarning))
	}
	o.Statuses.Crashing = fault.Last
	if looping && !exit.OtherLeads && at.Sub(min(since, fault.First)) >= limits.CriticalAfter {
		fault.setSeverity(model.SeverityCritical)
	}
}

// crashOf returns the open crash, or opens one that the log gives no reason for.
func (c *Controller) crashOf(line *model.Observation, since, at model.Time) *candidate {
	fault := c.object.openFault(func(f *faultState) bool { return f.Cause == CauseCrash })
	if fault == nil {
		fault = c.openAt(TypeOperatorFault, line)
		fault.First, fault.Fault = since, &faultState{Cause: CauseCrash, Unexplained: true, Exits: &signTally{First: at, Last: at, Count: 1}}
	}
	return fault
}

// isLooping needs more than the count of restarts, which may have built up over months.
func isLooping(exit *model.ContainerExit, restarts int64) bool {
	if exit.BackingOff {
		return exit.Restarts+1 >= restarts // The next restart is not counted yet.
	}
	return exit.Restarts >= restarts && (exit.Started == 0 || exit.Ended.Sub(exit.Started) < backOffResets)
}

// loopBegan dates a restart loop, which no field does, by the waits that the kubelet must have made.
func loopBegan(exit *model.ContainerExit, at model.Time) model.Time {
	ended := min(cmp.Or(exit.Ended, at), at)
	began := min(cmp.Or(exit.Started, ended), ended)
	// The restarts are taken to be in a row if the wait is at its longest, or the pod is too young for anything else.
	inARow := exit.Delay >= longestBackOff || exit.Delay == 0 && exit.PodStarted != 0 && int64(ended.Sub(exit.PodStarted)/backOffResets) <= exit.Restarts
	const mostCounted = 10_000
	for n, wait := int64(1), firstBackOff; n < min(exit.Restarts, mostCounted) && (inARow || wait < exit.Delay); n++ {
		began, wait = began.Add(-wait), min(2*wait, longestBackOff)
	}
	if exit.UnreadySince != 0 {
		began = min(began, exit.UnreadySince)
	}
	if exit.PodStarted <= ended {
		began = max(began, exit.PodStarted)
	}
	return began
}

// explainsDowntime reports whether a fault tells why the operator is down, for as long as it is.
func explainsDowntime(own, down *candidate) bool {
	return !own.isDowntime() && slices.Contains(StoppingCauses, own.Fault.Cause) && own.overlaps(down) && down.Last <= own.EndsAt
}

func howItEnded(exit *model.ContainerExit) string {
	return fmt.Sprintf("%s (exit code %d)", cmp.Or(exit.Reason, "no reason"), exit.Code)
}

// explainContainerExit adds what the pod's status shows to any fault that ends the process.
func explainContainerExit(r report, exit *model.ContainerExit) {
	r.Observe("Pod %s has restarted %s. Its container last ended%s with %s.",
		r.candidate.Fault.Pod, format.Plural(exit.Restarts, "time"), explain.At(exit.Ended), howItEnded(exit))
	if exit.BackingOff {
		r.Observe("It was in CrashLoopBackOff%s.", explain.At(r.candidate.Last))
	}
	if exit.OtherLeads {
		r.Observe("Another replica holds the Lease.")
	}
}

// explainRestarts tells of a crash that only the pod's status shows.
func explainRestarts(r report, who string, exit *model.ContainerExit) {
	r.Summary = fmt.Sprintf("%s keeps restarting, and last ended with %s%s.", who, howItEnded(exit), explain.Because(r.candidate.Error))
	r.Advice = "Read what it logged last: " + r.onPod("logs", "--previous") + ". A failed probe shows in its Events: " + r.onPod("describe", "") + "."
	r.Fix = "Retry what fails at start-up instead of exiting."
	if exit.OutOfMemory() {
		r.Summary = fmt.Sprintf("%s ran out of memory and was killed (OOMKilled). Its pod has restarted %s.", who, format.Plural(exit.Restarts, "time"))
		r.Advice = "Raise its memory limit. See the present one: " + r.onPod("describe", "") + "."
		r.Fix = "Cache fewer objects: select them by label or namespace, or cache only their metadata."
	}
}

func explainDowntime(r report, who string) {
	fault, down := r.candidate, r.candidate.Fault.Down
	lasted := format.Duration(fault.Last.Sub(down.Since))
	r.Infer("Nothing that it manages is reconciled until it is back.")
	if down.Lease != "" {
		r.Observe("The Lease %s was last renewed%s, and the workload should be running.", down.Lease, explain.At(down.Renewed))
	}
	if down.Reason == "" {
		r.Summary = fmt.Sprintf("%s has been down for %s: its pod runs, but does not renew the Lease %s.", who, lasted, down.Lease)
		r.Infer("The process hangs, cannot reach the API server, or is on a node that is lost.")
		r.Advice = "Read what it logged last, then delete the pod so that another takes over: " + r.onPod("logs", "--tail=50") + "."
		r.Fix = "Exit when the lease is lost, and fail the liveness probe while it is not renewed."
		return
	}
	r.Summary = fmt.Sprintf("%s has been down for %s%s.", who, lasted, explain.Because(down.Reason))
	r.Observe("It has no pod that is running and ready.")
	r.Advice = "See in its Events why the pod does not start: " + r.onPod("describe", "") + "."
	if fault.Fault.Pod == "" {
		r.Advice = "See in the Events of its workload why no pod is created, and whether one has come: " + r.operatorPods() + "."
	}
	r.Fix = "Run a second replica, and roll out so that the old pod stays until the new one is ready."
}
