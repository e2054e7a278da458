package kube

import (
	"slices"
	"strings"
)

// requestAnnotations are the names, after any prefix, of annotations that ask an operator for a pass.
var requestAnnotations = []string{"refresh", "hydrate", "reconcile", "operation"}

// IsRequestField reports whether a path is one that a client sets and the operator clears, by design.
func IsRequestField(path string) bool {
	_, name, _ := strings.Cut(path, "/")
	return strings.HasPrefix(path, "metadata.annotations.") && slices.Contains(requestAnnotations, name)
}
