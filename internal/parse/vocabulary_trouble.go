package parse

import (
	"bytes"
	"slices"
)

// This file holds the everyday words for failing and for giving up, in lower case.

// deprecated lacks its first letter, so that either case matches.
const deprecated = "eprecated"

var (
	// noticeLabels begin a message that calls itself less than an error.
	noticeLabels = newWordSet("warning", "warn", "notice", "note", "info", "hint", "deprecation")

	// failureOpenings begin a message whose error follows a colon.
	failureOpenings = newWordSet(
		"failed to", "unable to", "cannot", "can't", "can not", "could not", "couldn't", "error",
	)
	failureWords = newWordSet(
		"fail", "fails", "failed", "failing", "failure", "error", "errors", "errored", "unable", "cannot", "can't", "can not",
		"could not", "couldn't", "problem", "unsuccessful", "went wrong", "refused", "denied", "timed out",
	)
	// badInputWords tell of a failure only at the error level. Below it, the input is usually left out.
	badInputWords = newWordSet("invalid", "rejected", "malformed", "unsupported", "missing", "not found")
	// toleratedWords say that the controller carries on, or only waits.
	toleratedWords = newWordSet(
		"ignoring", "ignored", "ignore", "skipping", "skipped", "skip", "continuing", "proceeding", "falling back", "fall back", "fallback",
		"using default", "using defaults", "using the default", "using cached", "instead", "anyway",
		"defaulting", "assuming", "optional", "non-fatal", "non-critical", "best effort", "best-effort", "expected", "harmless",
		"waiting", "will wait", "yet", "will create", "creating it", "creating one", "creating a new", "no error", "no errors", "without error",
	)
	// routineErrors come in healthy work, so they count only at the error level.
	routineErrors = newWordSet("already exists", cancelled, "not ready", "yet", "waiting for", "in progress", "is being deleted", "being terminated")

	// exhaustedWords give up on their own, and noRetryWords only beside an error.
	exhaustedWords = newWordSet(slices.Concat(spentRetries(), []string{
		"too many retries", "too many failed attempts", "no more retries", "no retries left", "out of retries", "no attempts left",
	})...)
	noRetryWords = newWordSet(
		"gave up", "won't retry", "won't be retried", "will not be retried", "will not requeue", "won't requeue", "not be retrying",
		"not requeuing", "not requeueing", "not re-queuing", "no longer retrying", "no further retries", "no further attempts",
		"stop retrying", "stopped retrying", "stopping retries", "permanent error", "permanent failure", "permanently failed",
		"failed permanently", "non-retryable", "non-retriable", "not retryable", "abandoning",
		"dropping key", "dropping item", "dropping work item", "dropping it",
	)
	// dropWords give up where one of queueWords stands too.
	dropWords  = newWordSet("dropping", "dropped", "forgetting", "discarding", "abandoned")
	queueWords = newWordSet("queue", "workqueue", "work-queue", "retries", "attempts", "tries", "failures", "times")
	// laterWords promise another attempt.
	laterWords = newWordSet("backing off", "try again", "trying again", "retry in", "retry later", "requeue", "requeued", "falling back")

	// verbsOfQueue may open a message that names an object, and are no kind for all their capital.
	verbsOfQueue = newWordSet(
		"dropping", "dropped", "forgetting", "discarding", "abandoning", "removing", "giving", "retrying", "requeuing", "requeueing", "error", "failed",
	)

	// electionSources are in the name of leader election's file or logger.
	electionSources = asBytes("leaderelection", "leader-election", "leader_election", "LeaderElect")
	electionWords   = newWordSet(
		"failed to update lock", "failed to release lock", "failed to renew lease", "failed to acquire lease",
		"leader election", "leaderelection", "leader lock", "leader lease",
	)
)

// spentRetries spells out "max retries reached", "exhausted all retries" and so on.
func spentRetries() (phrases []string) {
	limits := []string{"retries", "retry limit", "retry budget", "retry attempts", "retry count", "all retries", "all attempts"}
	for _, most := range [...]string{"max ", "maximum ", "max number of ", "maximum number of "} {
		limits = append(limits, most+"retries", most+"retry", most+"attempts", most+"requeues")
	}
	for _, limit := range limits {
		for _, verb := range [...]string{"exhausted", "exceeded", "reached"} {
			phrases = append(phrases, limit+" "+verb, verb+" "+limit, verb+" the "+limit)
		}
	}
	return append(phrases, "attempts exhausted")
}

// wordSet finds whole words and phrases in lower-case text. They are grouped by first byte.
type wordSet [256][][]byte

func newWordSet(phrases ...string) *wordSet {
	var set wordSet
	for _, phrase := range phrases {
		set[phrase[0]] = append(set[phrase[0]], []byte(phrase))
	}
	return &set
}

// opens reports whether text begins with one of the phrases.
func (s *wordSet) opens(text []byte) bool {
	return len(text) > 0 && slices.ContainsFunc(s[text[0]], func(phrase []byte) bool {
		return bytes.HasPrefix(text, phrase) && (len(text) == len(phrase) || !continuesWord(text[len(phrase)]))
	})
}

// in reports whether text holds one of the phrases.
func (s *wordSet) in(text []byte) bool {
	for at := range text {
		if (at == 0 || !continuesWord(text[at-1])) && s.opens(text[at:]) {
			return true
		}
	}
	return false
}
