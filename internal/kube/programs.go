package kube

import (
	"slices"
	"strings"
	"unicode"
)

// commonWords are in the names of many programs, or are the default names of their client libraries.
var commonWords = []string{
	"app", "client", "controller", "fabric", "generator", "http", "kopf", "kube", "kubectl", "kubernetes", "main", "manager",
	"openapi", "operator", "python", "reconciler", "status", "unknown",
}

// IsAnotherProgram reports whether a field manager and a workload have names of their own, with no word in common.
func IsAnotherProgram(manager, workload string) bool {
	ofManager, ofWorkload := ownWords(manager), ownWords(workload)
	within := func(name string) func(string) bool {
		return func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
	}
	return len(ofManager) > 0 && len(ofWorkload) > 0 &&
		!slices.ContainsFunc(ofManager, within(workload)) && !slices.ContainsFunc(ofWorkload, within(manager))
}

func ownWords(name string) []string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 || slices.Contains(commonWords, word) })
}
