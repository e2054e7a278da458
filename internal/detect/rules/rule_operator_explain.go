package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func (operatorFaultHooks) explain(r report) {
	fault, state := r.candidate, r.candidate.Fault
	r.Cause = state.Cause
	who := "The operator " + r.Object.Path()
	if fault.Controller.Operator == "" {
		who = "The operator in " + r.Object.Path()
	}
	// One operator's faults of one cause are one problem, unless a site or an error tells them apart.
	if state.Cause == CauseRepeatedError && !state.Watching {
		r.groupBy(fault.Error)
	} else if fault.Controller.Operator == "" {
		r.finding.Wording = r.Object.Path()
	}
	switch state.Cause {
	case CauseCrash:
		explainCrash(r, who)
	case CauseDown:
		explainDowntime(r, who)
	case CauseLeaseLost:
		explainLostLease(r, who)
	case CauseForbidden:
		explainForbidden(r, who)
	case CauseMissingCRD:
		r.Summary = fmt.Sprintf("%s watches a kind that the cluster does not serve%s.", who, explain.Because(fault.Error))
		r.Infer("The controller for that kind cannot work, and a manager exits if its caches do not fill.")
		r.Advice = "Install the CRD in the version that the error names. See which are served: kubectl api-resources."
		r.Fix = "Ship the CRD with the operator. Watch an optional kind only once discovery lists it."
	case CauseThrottled:
		r.Summary = fmt.Sprintf("%s holds its own requests back for up to %s.", who, format.Duration(state.LongestWait))
		_, request, _ := strings.Cut(fault.Error, "request: ")
		r.Observe("The longest wait in client-go's rate limiter was %s%s.", format.Duration(state.LongestWait), explain.Because(request))
		r.Infer("It asks for more than its client's QPS allows, so its passes are late. The API server is not the limit.")
		r.Advice = "Look among its flags for the client's QPS and burst, and raise them: " + r.onPod("describe", "") + "."
		r.Fix = "Read from the cache, and leave rate limiting to the API server with a QPS of -1."
	default:
		explainRepeatedError(r, who)
	}
	if state.Exit != nil || state.Down != nil {
		if proof := r.object.Statuses.Proof; proof != "" {
			r.Infer("It is taken to be an operator because " + proof + ".")
		}
	}
	if state.Exit != nil {
		explainContainerExit(r, state.Exit)
	}
	if state.Cause != CauseCrash && state.Cause != CauseLeaseLost && state.Cause != CauseDown {
		r.Observe("It logged this at least %s%s, the last%s.", format.Plural(fault.Count, "time"), r.Pace(), explain.At(fault.Last))
		if state.Exits != nil {
			r.Observe("It exited %s, the last%s.", format.Plural(state.Exits.Count, "time"), explain.At(state.Exits.Last))
		}
	}
}

// onPod gives a command on the pod that logged the latest sign.
func (r report) onPod(verb, flags string) string {
	return explain.OnPod(verb, r.candidate.Workload.Namespace, r.candidate.Fault.Pod, flags)
}

// howOften gives " 3 times in 12 min", or nothing for once.
func howOften(exits *signTally) string {
	if exits.Count < 2 {
		return ""
	}
	return fmt.Sprintf(" %s in %s", format.Plural(exits.Count, "time"), format.Duration(exits.lasted()))
}

func explainCrash(r report, who string) {
	fault, exits := r.candidate, r.candidate.Fault.Exits
	r.Infer("It reconciles nothing until it is back, and the kubelet waits longer before each restart.")
	if fault.Fault.Unexplained && fault.Fault.Exit != nil {
		explainRestarts(r, who, fault.Fault.Exit)
		return
	}
	if fault.Fault.Unexplained {
		r.Summary = fmt.Sprintf("%s restarted%s%s.", who, howOften(exits), explain.Because(fault.Error))
		r.Observe("It last started%s. No Go crash was logged, and a container that is killed logs nothing.", explain.At(fault.Last))
		r.Advice = "See under Last State why the container ended, such as OOMKilled or a failed probe: " + r.onPod("describe", "") + "."
		r.Fix = "If it runs out of memory, cache fewer objects or raise the limit. Retry what fails at start-up instead of exiting."
		return
	}
	r.Summary = fmt.Sprintf("%s crashed%s%s.", who, howOften(exits), explain.Because(fault.Error))
	r.Observe("The Go runtime ended the process %s.", format.Plural(exits.Count, "time"))
	if fault.Site != "" {
		r.Observe("The crash comes from %s.", fault.Site)
	}
	r.Advice = "Read the stack trace and what it did just before: " + r.onPod("logs", "--previous") + ". If a new version began this, roll it back."
	r.Fix = "Mend the line that the stack trace points at. Nothing recovers from a fatal error, or from a panic in a goroutine of your own."
}

func explainLostLease(r report, who string) {
	fault := r.candidate
	r.Summary = fmt.Sprintf("%s lost its leader lease%s.", who, howOften(fault.Fault.Exits))
	r.Observe("It could not renew the lease%s%s.", explain.At(fault.First), explain.Because(fault.Error))
	r.Infer("Nothing is reconciled until a replica takes the lease. A slow API server or a starved pod is the usual reason.")
	r.Advice = explain.StepFor(fault.Error, "See whether a replica holds the lease by now: kubectl get leases -A.")
	r.Fix = "Give the pod enough CPU, and allow for a slow API server with a longer lease duration and renew deadline."
}

func explainRepeatedError(r report, who string) {
	fault := r.candidate
	if fault.Fault.Watching {
		r.Summary = fmt.Sprintf("%s keeps failing to list or watch%s.", who, explain.Because(withoutReflector(fault.Error)))
		r.Quote(withoutReflector(fault.Error))
		r.Infer("Its cache of those objects cannot fill or goes stale, so it does not see them change.")
		r.Advice = "See whether the API server is ready: kubectl get --raw '/readyz?verbose'. If it is, try the list that the error names, " +
			"and look for a NetworkPolicy that cuts the pod off: kubectl get networkpolicies -A."
		r.Fix = "Fail the health check while a watch keeps failing, so that the pod does not look well."
		return
	}
	r.Summary = fmt.Sprintf("%s keeps logging an error that names no object%s.", who, explain.Because(fault.Error))
	r.Quote(fault.Error)
	r.Advice = explain.StepFor(fault.Error, "Read the lines around the error: "+r.onPod("logs", "--since=10m")+".")
	r.Fix = "Log the object that the error is about, and report the error in its status."
}

func explainForbidden(r report, who string) {
	fault := r.candidate
	r.Summary = fmt.Sprintf("%s may not read %s.", who, cmp.Or(format.List(fault.Fault.Refused, keptRefusals), "what it watches"))
	r.Observe("The API server refuses it%s.", explain.Because(withoutReflector(fault.Error)))
	r.Infer("Its cache of those objects cannot fill or goes stale, so passes that need them wait or act on old data.")
	r.Advice = explain.StepFor(fault.Error, "Check that its service account and its token still exist: "+r.onPod("describe", "")+".")
	r.Fix = "Give its role get, list and watch on all that it reads through the cache, or read that type without the cache."
}

// withoutReflector drops what client-go puts before a list's own error, such as its file and line.
func withoutReflector(text string) string {
	return text[max(0, strings.LastIndex(text, "failed to list ")):]
}
