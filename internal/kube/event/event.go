// Package event tells what a Kubernetes Event says, by the conventions that operators share.
package event

import (
	"regexp"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

var (
	failingReason = regexp.MustCompile(`^Err[A-Z]|(?i:fail|error|unable|cannot|could.?not|invalid|denied|forbidden|refused|rejected|timeout|timedout|backoff|notfound|missing)`)
	// routine matches the Warnings that healthy objects repeat. A lost write is for the conflict rule to judge.
	routine = regexp.MustCompile(`(?i)deprecat|(?:liveness|readiness|startup) probe|^ProbeWarning|the object has been modified`)
	// success leaves out "Created" and "Updated", which are more often said of a child.
	success    = regexp.MustCompile(`(?i)succe(?:ss|ed)|^(?:Synced|Reconciled|Ready|Issued|Applied|Provisioned|Valid)\b`)
	notSuccess = regexp.MustCompile(`(?i)unsuccess|\bnot\b|\bno\b|fail|waiting|until|^Successful(?:Create|Delete)\b`)
)

// TellsOfFailure reports whether a Warning's reason does.
func TellsOfFailure(reason string) bool { return failingReason.MatchString(reason) }

// TellsOfSuccess reports whether a Normal Event says that the work on its object succeeded.
func TellsOfSuccess(reason, message string) bool {
	text := reason + " " + message
	return success.MatchString(text) && !notSuccess.MatchString(text)
}

// Matters reports whether an Event about an object of a type can tell how a controller fares with
// it. Those about pods and nodes tell how a workload or a machine does.
func Matters(e *model.Event, about model.Type) bool {
	if builtin, _ := kube.BuiltinOf(about); builtin.Kind == "Pod" || builtin.Contended {
		return false
	}
	return e.Success || e.Warning && !routine.MatchString(e.Reason+" "+e.Message)
}
