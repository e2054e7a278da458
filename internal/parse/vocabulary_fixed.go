package parse

import "bytes"

// This file holds the part of the vocabulary that settings cannot change: the strings that
// frameworks write, and common words. A list is a switch where that is faster to search.

const (
	// unhandledError is the message under which client-go logs an operator's own error.
	unhandledError = "Unhandled Error"
	// reconcilerError begins controller-runtime's report of a failed pass, in lower case.
	reconcilerError = "reconciler error"
	// requeueSuffix ends the errors of controllers that follow client-go's sample.
	requeueSuffix = ", requeuing"
	// goneFromQueue ends what that sample logs once an object has been deleted.
	goneFromQueue = " in work queue no longer exists"
	// syncVerb is what Kubernetes' own controllers call reconciling.
	syncVerb = "syncing"
	// passNumberPrefix stands before the number of a pass in a message, in lower case.
	passNumberPrefix = "reconciliation #"
	// reconcileStem anywhere in a message shows that a controller wrote it.
	reconcileStem = "reconcil"

	// startingWorkers and awaitingLease are start-up phrases, and setupLogger is the logger of
	// kubebuilder's main function.
	startingWorkers = "starting workers"
	awaitingLease   = "attempting to acquire leader lease"
	setupLogger     = "setup"

	// runtimeLogger and managerLogger begin the names of controller-runtime's loggers.
	runtimeLogger = "controller-runtime"
	managerLogger = runtimeLogger + ".manager."
)

var (
	// An error will not be retried if it or one that it wraps begins with terminalError, or if
	// it ends with one of the suffixes.
	terminalError         = []byte("terminal error")
	terminalErrorSuffixes = [][]byte{[]byte("in terminal condition")}

	// frameworkSuccesses are controller-runtime's closing lines. They follow any pass that
	// returns no error, even one that wrote a failure to status, so they prove no success.
	frameworkSuccesses = []string{"Reconcile successful", "Successfully Reconciled"}

	// controllerLoggerWords in a logger's name show that it is a controller's. The first
	// letters are left off so that either case matches.
	controllerLoggerWords = [][]byte{[]byte("ontroller"), []byte("econcil"), []byte("perator")}
)

// isLibraryLogger reports whether a logger belongs to a library, and so names no controller.
func isLibraryLogger(logger []byte) bool {
	switch string(logger) {
	case "controller", "kubebuilder.controller", "manager", "klog", "events", "UnhandledError":
		return true
	}
	return bytes.HasPrefix(logger, []byte(runtimeLogger)) || bytes.HasSuffix(logger, []byte("manager.events"))
}

// isUnrelatedPrefix reports whether keys with this prefix describe the logging process or
// another object, and never the reconciled one.
func isUnrelatedPrefix(prefix []byte) bool {
	switch string(prefix) {
	case "pod", "host", "operator", "controller", "logger", "log", "user", "container", "dest", "related_resource", "k8s.pod":
		return true
	}
	return false
}

// isGenericKey reports whether a key may hold an object of any kind.
func isGenericKey(key []byte) bool {
	switch string(key) {
	case "instance", "cr", "CR", "object", "obj", "resource", "key":
		return true
	}
	return false
}

// isCommonBeforeSlash reports whether a word is seldom a namespace when a slash follows
// it, as in "application/json" and "i/o".
func isCommonBeforeSlash(word []byte) bool {
	switch string(word) {
	case "application", "text", "i", "and", "n", "read", "create", "get", "add", "http", "tcp", "linux":
		return true
	}
	return false
}

// isPartOfObject reports whether a lower-case word names a part of an object, or its children.
func isPartOfObject(word []byte) bool {
	switch string(word) {
	case "status", "finalizer", "finalizers", "conditions", "labels", "annotations", "rbac", "pvc", "children", "resources":
		return true
	}
	return false
}

// wordClass is the part that a word plays in the subject of a phrase.
type wordClass uint8

const (
	wordNoun wordClass = iota
	wordFiller
	// wordLink may come before the subject, as in "Reconciling for Widget". After a noun, it
	// ends the subject.
	wordLink
	wordBreak
)

func classOfWord(word []byte) wordClass {
	var buffer [maxSubject]byte
	switch string(appendLower(buffer[:0], word)) {
	case "the", "a", "object", "resource", "custom", "cr", "instance", "request", "key",
		"controller", "loop", "run", "iteration", "successfully", "item", "cycle", "process", "crd":
		return wordFiller
	case "for", "of":
		return wordLink
	case "in", "at", "with", "after", "from", "to", "on", "and", "took", "named", "namespace", "due", "because":
		return wordBreak
	}
	return wordNoun
}
