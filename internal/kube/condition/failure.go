package condition

import (
	"regexp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

var (
	// unreadyTypes are main outcomes turned round: they are true while the object is not as its spec asks.
	unreadyTypes = []string{"notready", "unready", "notsynced", "notreconciled"}
	// healthTypes tell how the workload does, and not how the last pass went.
	healthTypes = []string{"available", "healthy"}
	// failureEndings make a type for which True is a failure, as in "ComparisonError".
	failureEndings = regexp.MustCompile(`(?i)(?:errors?|errored|failed|failures?|failing|degraded|invalid|unhealthy)$`)
	// harmlessPhrases have a failure word in them, and tell of none.
	harmlessPhrases = regexp.MustCompile(`(?i)(?:no|not|non|without|\b0) ?(?:error|fail|degraded)|fail-?over|failure.?(?:domain|policy|threshold)|with (?:a )?timeout`)
	// sleepingStates are the whole words by which a phase, a reason or a type says that a workload is switched off.
	sleepingStates = []string{"hibernated", "hibernating", "stopped", "halted", "poweredoff", "shutdown", "scaledtozero", "sleeping"}
)

// SaysUnready reports whether a main outcome says that the object is not as its spec asks.
func SaysUnready(c model.Condition) bool {
	return c.Status == "False" && IsMainOutcome(c) || c.Status == "True" && hasType(c, unreadyTypes)
}

// TellsOfFailure reports whether a condition of any type plainly tells of a failure, and not of
// work under way.
func TellsOfFailure(c model.Condition) bool {
	switch {
	case IsAtRest(c):
		return false
	case SaysUnready(c), c.Status != "True" && (isOutcome(c) || hasType(c, healthTypes)):
		return namesFailure(c.Reason + " " + c.Message)
	case c.Status == "True":
		return hasType(c, failureTypes) || failureEndings.MatchString(harmlessPhrases.ReplaceAllString(c.Type, " "))
	}
	// Of an unknown type, False may be the good news, and its message may say what did not happen.
	return c.Status == "False" && !IsNegative(c) && namesFailure(c.Reason)
}

func namesFailure(text string) bool {
	return containsAny(harmlessPhrases.ReplaceAllString(text, " "), failureWords)
}

// EndsARun reports whether a condition tells how a run ended, and so stays as it is for good.
func EndsARun(c model.Condition) bool { return hasType(c, []string{"succeeded"}) }

// IsSleepingState reports whether a word says that a workload is switched off on purpose.
func IsSleepingState(word string) bool { return slices.Contains(sleepingStates, strings.ToLower(word)) }

// SaysAsleep reports whether a condition says that the object's workload is switched off on purpose.
func SaysAsleep(c model.Condition) bool {
	return c.Status == "True" && !IsNegative(c) && (hasType(c, sleepingStates) || IsSleepingState(c.Reason))
}
