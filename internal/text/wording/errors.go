package wording

import (
	"slices"
	"strings"
)

// A shortened error is told by this many of its first and last words.
const firstWords, lastWords = 4, 12

// OfError is like [Of], and also leaves out hosts, users and generated suffixes. It groups
// errors into problems. Of cannot do that too, since it is part of a line's identity.
func OfError(text string, names ...string) string {
	// Where a text was cut depends on the length of its variable parts.
	if head, tail, shortened := strings.Cut(text, omission); shortened {
		first, last := strings.Fields(OfError(head, names...)), strings.Fields(OfError(tail, names...))
		return strings.Join(first[:min(len(first), firstWords)], " ") + omission + strings.Join(last[max(0, len(last)-lastWords):], " ")
	}
	return reduce(writer{hidesParties: true}, text, names)
}

// namesParty reports whether a word is a host, a user or a generated name.
func namesParty(previous, word, following string) bool {
	if strings.Contains(word, "@") || strings.HasPrefix(word, "system:") || hasGeneratedSuffix(word) || isHost(word, following) {
		return true
	}
	switch strings.ToLower(previous) {
	case "lookup":
		return strings.HasPrefix(following, ": no such host") || strings.HasPrefix(following, " on ")
	case "user", "username", "host", "hostname":
		return !isProse(word)
	}
	return false
}

// isProse reports whether a word after "user" or "host" goes on with the sentence.
func isProse(word string) bool {
	return strings.HasSuffix(word, "ed") || slices.Contains(proseWords, word)
}

var proseWords = strings.Fields(`is was has does cannot can't must may not and or in on for from to with
	name key port path header data input password credentials account already unreachable unknown`)

// hasGeneratedSuffix recognises the letters that generateName adds, which have no vowel.
func hasGeneratedSuffix(word string) bool {
	at := strings.LastIndexByte(word, '-')
	suffix := word[at+1:]
	return at > 0 && len(suffix) >= 5 && suffix != "https" && strings.Trim(suffix, "bcdfghjklmnpqrstvwxz") == ""
}

// isHost reports whether a word is a DNS name. An API resource looks the same, as in
// `widgets.example.com "cart" not found`, and is told by what follows it.
func isHost(word, following string) bool {
	at := strings.LastIndexByte(word, '.')
	if at < 0 || strings.HasSuffix(word, "k8s.io") || !slices.Contains(topDomains, word[at+1:]) {
		return false
	}
	return !slices.ContainsFunc(afterResource, func(next string) bool { return strings.HasPrefix(following, next) })
}

var (
	// topDomains leaves out those that also end the names of files and fields, such as "sh" and "name".
	topDomains = strings.Fields(`com net org io dev app cloud ai co edu gov biz tech xyz aws
		local localdomain internal svc lan corp home intranet consul test example invalid
		at au be br ca ch cn cz de dk es eu fi fr it jp kr nl no nz pl ru se uk us za`)
	afterResource = []string{` "`, ` \"`, " is forbidden", " not found"}
)
