// Package kube knows Kubernetes' naming conventions and built-in types.
package kube

import "strings"

// irregularPlurals gives the endings that English, and so controller-gen, does not
// pluralise by rule. Add a line to teach another.
var irregularPlurals = [][2]string{
	{"child", "children"}, {"person", "people"}, {"man", "men"}, {"mouse", "mice"},
	{"index", "indices"}, {"matrix", "matrices"}, {"vertex", "vertices"},
	{"sis", "ses"}, {"xis", "xes"}, {"um", "a"}, {"on", "a"}, {"us", "i"}, {"a", "ae"}, {"ma", "mata"},
	{"f", "ves"}, {"fe", "ves"}, {"y", "ies"}, {"z", "zzes"},
}

// IsResourceOf reports whether resource can be the plural of kind. A CRD chooses its own
// plural, so every usual way to form one is accepted, and so is the kind itself.
func IsResourceOf(resource, kind string) bool {
	if hasPrefixFold(resource, kind) {
		if rest := resource[len(kind):]; rest == "" || rest == "s" || rest == "es" {
			return kind != ""
		}
	}
	for _, ending := range irregularPlurals {
		stem := len(kind) - len(ending[0])
		if stem >= 0 && strings.EqualFold(kind[stem:], ending[0]) &&
			hasPrefixFold(resource, kind[:stem]) && resource[stem:] == ending[1] {
			return true
		}
	}
	return false
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
