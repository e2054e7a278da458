package detect

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// Condition types, in lower case and without a prefix such as "example.com/" or "ACME.".
var (
	// terminalTypes are true when the controller has stopped trying.
	terminalTypes = []string{"terminal", "stalled"}
	// outcomeTypes are true when the last pass went well. Available and Healthy are not
	// among them: a workload may run on while its controller fails.
	outcomeTypes = []string{
		"ready", "synced", "resourcesynced", "insync", "uptodate", "reconciled", "reconcilesuccess",
		"reconcilesucceeded", "reconcilecomplete", "succeeded", "successful", "applied", "created", "provisioned",
	}
	// failureTypes are true when it went badly.
	failureTypes = []string{
		"terminal", "stalled", "failed", "failure", "failing", "error", "errored", "recoverable",
		"reconcileerror", "reconcilefailed", "syncerror", "syncfailed",
	}
)

// Parts of a condition's reason or message, in lower case.
var (
	failureWords = []string{"fail", "error", "unable", "cannot", "could not", "denied", "forbidden", "refused", "timeout", "timed out"}
	waitingWords = []string{
		"wait", "pending", "progress", "provisioning", "creating", "deploying", "updating", "reconciling", "initializing",
		"starting", "scaling", "rolling", "deleting", "notready", "not ready", "not yet", "paused", "suspended",
		"issuing", "upgrading", "draining", "replicas", "unavailable", "unhealthy",
	}
)

// minQuote is the shortest error that is more than a chance match in a message.
const minQuote = 12

func hasType(c model.Condition, types []string) bool {
	return slices.Contains(types, strings.ToLower(c.Type[strings.LastIndexAny(c.Type, "./")+1:]))
}

func isTerminal(c model.Condition) bool { return c.Status == "True" && hasType(c, terminalTypes) }

func saysFine(c model.Condition) bool { return c.Status == "True" && hasType(c, outcomeTypes) }

func saysNotFine(c model.Condition) bool {
	return c.Status == "False" && hasType(c, outcomeTypes) || c.Status == "True" && hasType(c, failureTypes)
}

// hedges reports whether a condition admits to any trouble or doubt.
func hedges(c model.Condition) bool {
	return saysNotFine(c) || c.Status != "True" && hasType(c, outcomeTypes) ||
		c.Status == "True" && hasType(c, []string{"degraded", "reconciling"}) || c.Status != "True" && says(c, failureWords)
}

func says(c model.Condition, words []string) bool {
	text := strings.ToLower(c.Reason + " " + c.Message)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// quotes reports whether a condition's message is one of the errors, or a part of one.
func quotes(c model.Condition, errors []string) bool {
	message := wording.Of(c.Message)
	return len(message) >= minQuote && slices.ContainsFunc(errors, func(text string) bool {
		text = wording.Of(text)
		return len(text) >= minQuote && (strings.Contains(text, message) || strings.Contains(message, text))
	})
}

// recoveredAfter reports whether status has turned fine since a time.
func recoveredAfter(snapshot *model.Snapshot, failed model.Time) bool {
	return !slices.ContainsFunc(snapshot.Conditions, hedges) &&
		slices.ContainsFunc(snapshot.Conditions, func(c model.Condition) bool { return saysFine(c) && c.Changed > failed })
}

// observedGeneration is the generation that status is about, or zero.
func observedGeneration(snapshot *model.Snapshot) int64 {
	observed := snapshot.ObservedGeneration
	for _, c := range snapshot.Conditions {
		observed = max(observed, c.ObservedGeneration)
	}
	return observed
}

// isBehind reports whether status says that it is about an earlier spec.
func isBehind(snapshot *model.Snapshot) bool {
	observed := observedGeneration(snapshot)
	return observed > 0 && observed < snapshot.Generation
}

// lastWritten is the latest write to status, or to anything else, that managedFields shows.
func lastWritten(snapshot *model.Snapshot, status bool) (last model.Time) {
	for _, manager := range snapshot.Managers {
		if manager.Status == status {
			last = max(last, manager.Time)
		}
	}
	return last
}
