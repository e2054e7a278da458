// Package conflict finds the API server's rejections of stale writes in any text,
// however deeply it has been quoted.
package conflict

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// Sentence is how the API server words a conflict. The advice that follows is often cut off.
	Sentence = "the object has been modified"
	// needleAt is where the sentence's rarest letter is. Searching from there is several times
	// faster.
	needleAt = len("the ob")

	// maxTargets bounds the targets taken from one line.
	maxTargets = 64
)

// Target is the object that a rejection names. Its slices point into the searched text.
type Target struct {
	Resource, Group, Name []byte
}

// Index returns the position of the first [Sentence] in text, or -1.
func Index(text []byte) int {
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(Sentence[needleAt:]))
		if at < 0 {
			return -1
		}
		if from += at; bytes.HasSuffix(text[:from], []byte(Sentence[:needleAt])) {
			return from - needleAt
		}
		from++
	}
}

// AppendTargets appends each distinct target in text to targets.
func AppendTargets(targets []Target, text []byte) []Target {
	for len(targets) < maxTargets {
		at := Index(text)
		if at < 0 {
			break
		}
		if target, found := Before(text[:at]); found && !slices.ContainsFunc(targets, target.equal) {
			targets = append(targets, target)
		}
		text = text[at+len(Sentence):]
	}
	return targets
}

func (t Target) equal(other Target) bool {
	return bytes.Equal(t.Name, other.Name) && bytes.Equal(t.Resource, other.Resource) && bytes.Equal(t.Group, other.Group)
}

// Before reads the `resource.group "name"` that text ends with, which is how the API
// server names an object in every error.
func Before(text []byte) (Target, bool) {
	text = bytes.TrimSuffix(bytes.TrimRight(text, ": "), []byte(" cannot be updated"))
	if len(text) == 0 {
		return Target{}, false
	}
	quote := text[len(text)-1]
	if quote != '"' && quote != '\'' {
		return Target{}, false
	}
	text = trimQuoting(text, quote)
	opening := bytes.LastIndexByte(text, quote)
	if opening < 0 {
		return Target{}, false
	}
	name := text[opening+1:]
	text = bytes.TrimRight(trimQuoting(text[:opening], quote), " ")
	start := len(text)
	for start > 0 && isTypeByte(text[start-1]) {
		start--
	}
	resource, group, _ := bytes.Cut(text[start:], []byte("."))
	found := len(resource) > 0 && len(text)-start <= model.MaxName
	return Target{Resource: resource, Group: group, Name: name}, found
}

// trimQuoting drops the backslashes that escape a quote, or the doubled quotes of CSV.
func trimQuoting(text []byte, quote byte) []byte {
	for len(text) > 0 && (text[len(text)-1] == '\\' || text[len(text)-1] == quote) {
		text = text[:len(text)-1]
	}
	return text
}

func isTypeByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '.' || c == '-'
}
