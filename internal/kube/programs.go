package kube

import (
	"slices"
	"strings"
	"unicode"
)

// commonWords are in the names of many programs, or are the default names of their client libraries.
var commonWords = []string{
	"app", "client", "com", "controller", "dev", "fabric", "generator", "http", "kopf", "kube", "kubectl", "kubernetes", "main", "manager",
	"net", "openapi", "operator", "org", "python", "reconciler", "status", "unknown",
}

// IsOperatorName reports whether a workload is named as operators usually are.
func IsOperatorName(workload string) bool {
	return strings.Contains(workload, "operator") || strings.Contains(workload, "controller")
}

// ShareAWord reports whether two names, such as a workload's and a kind's, have a word of their own in common.
func ShareAWord(a, b string) bool {
	within := func(name string) func(string) bool {
		return func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
	}
	return slices.ContainsFunc(ownWords(a), within(b)) || slices.ContainsFunc(ownWords(b), within(a))
}

func ownWords(name string) []string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 || slices.Contains(commonWords, word) })
}
