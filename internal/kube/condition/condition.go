// Package condition tells what an object's status conditions say, by the conventions
// that operators share.
package condition

import (
	"regexp"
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
	// among them: a workload may keep running while its controller fails.
	outcomeTypes = []string{
		"ready", "synced", "resourcesynced", "insync", "uptodate", "reconciled", "reconcilesuccess",
		"reconcilesucceeded", "reconcilecomplete", "succeeded", "successful", "applied", "created", "provisioned",
	}
	// outcomeEndings make an outcome type of any other, as in "DashboardSynced".
	outcomeEndings = regexp.MustCompile(`(?:Synced|Synchroni[sz]ed|Reconciled|Reconcil(?:e|iation)(?:Success|Successful|Succeeded|Completed?))$`)
	// pausedTypes are true while reconciliation is switched off.
	pausedTypes = []string{"paused", "suspended", "reconcilepaused", "reconciliationpaused"}
	// milestoneTypes are outcome types that stay true once they have been reached.
	milestoneTypes = []string{"created", "provisioned"}
	// failureTypes are true when the last pass failed.
	failureTypes = []string{
		"terminal", "stalled", "failed", "failure", "failing", "error", "errored", "recoverable",
		"reconcileerror", "reconcilefailed", "syncerror", "syncfailed",
	}
	// unsettledTypes are true while the object is not as it should be, though no pass need have failed.
	unsettledTypes = []string{"degraded", "reconciling", "notready"}
	// negativeStems are parts of the types for which True is bad news, such as "DiskPressure".
	negativeStems = []string{"fail", "error", "stall", "terminal", "degraded", "recoverable", "invalid", "pressure", "unavailable", "notready"}
)

// Parts of a condition's reason or message, in lower case.
var (
	failureWords = []string{"fail", "error", "unable", "cannot", "could not", "denied", "forbidden", "refused", "timeout", "timed out"}
	// restingWords are the reasons for which an object is not ready on purpose.
	restingWords = []string{
		"paused", "suspended", "stopped", "halted", "hibernat", "disabled", "inactive", "poweredoff", "shutdown", "completed",
		"scaledtozero", "scaleddown", "unmanaged", "superseded", "archived", "notraffic",
	}
	waitingWords = []string{
		"wait", "pending", "progress", "provisioning", "creating", "deploying", "updating", "reconciling", "initializing",
		"starting", "scaling", "rolling", "deleting", "notready", "not ready", "not yet", "paused", "suspended",
		"issuing", "upgrading", "draining", "replicas", "unavailable", "unhealthy",
	}
)

// minQuoteLength keeps a short error from matching a message by chance.
const minQuoteLength = 12

func hasType(c model.Condition, types []string) bool {
	return slices.Contains(types, strings.ToLower(c.Type[strings.LastIndexAny(c.Type, "./")+1:]))
}

func containsAny(text string, words []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isOutcome(c model.Condition) bool { return hasType(c, outcomeTypes) || hasOutcomeEnding(c) }

func hasOutcomeEnding(c model.Condition) bool {
	ending := outcomeEndings.FindStringIndex(c.Type)
	return ending != nil && !strings.HasSuffix(c.Type[:ending[0]], "Not") && !strings.HasSuffix(c.Type[:ending[0]], "Un")
}

// IsMainOutcome reports whether a condition stays false only while the object is not as its spec
// asks. The other outcome types, such as Succeeded, may be false for good on an object that is done.
func IsMainOutcome(c model.Condition) bool {
	return hasType(c, []string{"ready"}) || hasOutcomeEnding(c)
}

// SaysPaused reports whether a condition says that reconciliation is switched off.
func SaysPaused(c model.Condition) bool {
	return c.Status == "True" && hasType(c, pausedTypes) || c.Status != "True" && isOutcome(c) && slices.Contains(pausedTypes, strings.ToLower(c.Reason))
}

// IsAtRest reports whether a condition's reason says that it is false on purpose.
func IsAtRest(c model.Condition) bool {
	return containsAny(c.Reason, restingWords) && !containsAny(c.Reason, failureWords) && !strings.Contains(c.Reason, "Not")
}

// IsTerminal reports whether a condition says that the controller has stopped trying.
func IsTerminal(c model.Condition) bool { return c.Status == "True" && hasType(c, terminalTypes) }

// IsMilestone reports whether a condition stays true once reached, whatever later passes do.
func IsMilestone(c model.Condition) bool { return hasType(c, milestoneTypes) }

// IsOutcomeName reports whether a status field of this name tells how the last pass went.
func IsOutcomeName(name string) bool { return slices.Contains(outcomeTypes, strings.ToLower(name)) }

// IsNegative reports whether True is bad news for a condition. It goes by parts of the
// type's name, so it also covers the types that no list here knows.
func IsNegative(c model.Condition) bool {
	return containsAny(c.Type, negativeStems) && !containsAny(c.Type, []string{"install"}) // "Installed" contains "stall".
}

// SaysSucceeded reports whether a condition says that the last pass went well.
func SaysSucceeded(c model.Condition) bool { return c.Status == "True" && isOutcome(c) }

// SaysFailed reports whether a condition says that the last pass did not go well.
func SaysFailed(c model.Condition) bool {
	return c.Status == "False" && isOutcome(c) || c.Status == "True" && hasType(c, failureTypes)
}

// AdmitsTrouble reports whether a condition tells of any failure or doubt.
func AdmitsTrouble(c model.Condition) bool {
	if c.Status == "True" {
		return hasType(c, failureTypes) || hasType(c, unsettledTypes)
	}
	return isOutcome(c) || MentionsFailure(c)
}

// MentionsFailure reports whether the reason or the message speaks of a failure.
func MentionsFailure(c model.Condition) bool {
	return containsAny(c.Reason+" "+c.Message, failureWords)
}

// MentionsWaiting reports whether the reason or the message speaks of work under way.
func MentionsWaiting(c model.Condition) bool {
	return containsAny(c.Reason+" "+c.Message, waitingWords)
}

// PointsAtTerminal reports whether an error ends by pointing at a terminal condition, as in
// "the resource has a stalled condition". The condition's message then says more than the error.
func PointsAtTerminal(text string) bool {
	return slices.ContainsFunc(terminalTypes, func(name string) bool { return strings.HasSuffix(strings.ToLower(text), name+" condition") })
}

// Quotes reports whether a condition's message is one of the errors, or a part of one.
func Quotes(c model.Condition, errors []string) bool {
	message := wording.Of(c.Message)
	return len(message) >= minQuoteLength && slices.ContainsFunc(errors, func(text string) bool {
		text = wording.Of(text)
		return len(text) >= minQuoteLength && (strings.Contains(text, message) || strings.Contains(message, text))
	})
}

// RecoveredAfter reports whether status admits no trouble, and turned to success after a time.
func RecoveredAfter(snapshot *model.Snapshot, failed model.Time) bool {
	return !slices.ContainsFunc(snapshot.Conditions, AdmitsTrouble) &&
		slices.ContainsFunc(snapshot.Conditions, func(c model.Condition) bool { return SaysSucceeded(c) && c.Changed > failed })
}

// AllIsWell reports whether status is about the present spec, tells of success, and admits no trouble.
func AllIsWell(snapshot *model.Snapshot) bool {
	succeeded := false
	for _, flag := range snapshot.Flags {
		succeeded = succeeded || flag.Value && IsOutcomeName(flag.Name) && !slices.Contains(milestoneTypes, flag.Name)
	}
	for _, c := range snapshot.Conditions {
		if AdmitsTrouble(c) || c.Status == "True" && IsNegative(c) {
			return false
		}
		succeeded = succeeded || SaysSucceeded(c) && !IsMilestone(c)
	}
	return succeeded && !snapshot.StatusIsBehind() && !snapshot.Deleting
}
