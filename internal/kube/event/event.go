// Package event tells what a Kubernetes Event says, by the conventions that operators share.
package event

import (
	"regexp"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

var (
	failingReason = regexp.MustCompile(`^Err[A-Z]|(?i:fail|error|unable|cannot|could.?not|invalid|denied|forbidden|refused|rejected|timeout|timedout|backoff|notfound|missing)`)
	// routine matches the Warnings that healthy objects repeat, as an autoscaler does while new pods have
	// no metrics. A lost write is for the conflict rule to judge.
	routine = regexp.MustCompile(`(?i)deprecat|(?:liveness|readiness|startup) probe|^ProbeWarning|the object has been modified|^Failed(?:Get\w*Metric|ComputeMetricsReplicas) `)
	// success leaves out "Created" and "Updated", which are more often said of a child.
	success = regexp.MustCompile(`(?i)succe(?:ss|ed)|^(?:Synced|Reconciled|Ready|Issued|Applied|Provisioned|Valid)\b`)
	// step matches the reasons that may tell of a pass that went well, or of only a part of one.
	step       = regexp.MustCompile(`(?:Created|Updated|Configured|Ready|Verified|Validated|Synced|Reconciled|Completed?|Established|Available|Registered|Healthy|Recovered)$`)
	notStep    = regexp.MustCompile(`Not?[A-Z]|Err`)
	notSuccess = regexp.MustCompile(`(?i)unsuccess|\bnot\b|\bno\b|fail|waiting|until|^Successful(?:Create|Delete)\b`)
)

// TellsOfFailure reports whether a Warning's reason does.
func TellsOfFailure(reason string) bool { return failingReason.MatchString(reason) }

// TellsOfSuccess reports whether a Normal Event says that the work on its object succeeded.
func TellsOfSuccess(reason, message string) bool {
	text := reason + " " + message
	return success.MatchString(text) && !notSuccess.MatchString(text)
}

// TellsOfStep reports whether a Normal Event says that something went well, which need not be the whole pass.
func TellsOfStep(reason, message string) bool {
	return step.MatchString(reason) && !notStep.MatchString(reason) && !notSuccess.MatchString(reason+" "+message)
}

// Matters reports whether an Event about an object of a type can tell how a controller fares with
// it. Those about pods and nodes tell how a workload or a machine does.
func Matters(e *model.Event, about model.Type) bool {
	if builtin, _ := kube.BuiltinOf(about); builtin.Kind == "Pod" || builtin.Contended {
		return false
	}
	return e.Success || e.Step || e.Warning && !routine.MatchString(e.Reason+" "+e.Message)
}
