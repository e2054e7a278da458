package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
)

// phraseSubject classifies the words after a phrase, such as the "Widget" in "Reconciling
// Widget".
type phraseSubject uint8

const (
	// subjectNone means that no words follow, or none that name anything.
	subjectNone phraseSubject = iota
	subjectOwnKind
	// subjectOther is another kind, or a part of the object.
	subjectOther
	subjectUnclear
)

// A subject is read up to this many bytes and words.
const (
	maxSubject      = 96
	maxSubjectWords = 6
)

// subjectOf classifies the text after a phrase. If that is one word spelled like a kind, it
// returns the word too.
func (l *line) subjectOf(text []byte) (about phraseSubject, kind []byte) {
	text = bytes.TrimLeft(text[:min(len(text), maxSubject)], " ")
	if len(text) == 0 {
		return subjectNone, nil
	}
	if bytes.Equal(text, l.object.kind) {
		return subjectOwnKind, text
	}
	var buffer [maxSubjectWords][]byte
	words := l.appendNouns(buffer[:0], text)
	if len(words) == 0 {
		return subjectNone, nil
	}
	if len(words) == 1 {
		kind = asKind(words[0])
	}
	from, to := l.findOwnKind(words)
	switch {
	case to-from == len(words):
		return subjectOwnKind, kind
	case namesChild(words[:from]) || namesChild(words[to:]):
		return subjectOther, nil
	case to == 0 && l.namesAnotherKind(words):
		return subjectOther, nil
	}
	return subjectUnclear, kind
}

// appendNouns appends the words of text's first clause that may name a kind.
func (l *line) appendNouns(words [][]byte, text []byte) [][]byte {
	for len(text) > 0 && len(words) < cap(words) {
		var token []byte
		token, text, _ = bytes.Cut(text, []byte(" "))
		word := leadingWord(token)
		if len(token) > 0 && (isClauseEnd(token[0]) || token[0] == '(' && bytes.IndexByte(token, '/') < 0) {
			break
		}
		switch class := classOfWord(word); {
		case class == wordLink && len(words) > 0, class == wordBreak:
			return words
		case len(words) == 0 && bytes.HasPrefix(token, []byte("Kind=")):
			words = append(words, leadingWord(token[len("Kind="):]))
			continue
		case bytes.IndexByte(token, '/') >= 0 && (len(word) == 0 || !isUpper(word[0])):
			if token[0] == '(' {
				continue // The comma in "(apps/v1, Kind=Job)" does not end the clause.
			}
		case class == wordNoun && !l.isValue(word):
			words = append(words, word)
		}
		if len(token) > 0 && isClauseEnd(token[len(token)-1]) {
			break
		}
	}
	return words
}

// isValue reports whether word is a number or the object's own name, and so no kind.
func (l *line) isValue(word []byte) bool {
	return len(word) == 0 || isDigit(word[0]) ||
		bytes.HasPrefix(l.object.name, word) && (len(word) == len(l.object.name) || l.object.name[len(word)] == '.')
}

// findOwnKind returns the longest run of words that spells the object's kind, if any.
func (l *line) findOwnKind(words [][]byte) (from, to int) {
	for length := len(words); length > 0; length-- {
		for from := 0; from+length <= len(words); from++ {
			var buffer [maxSubject]byte
			joined := buffer[:0]
			for _, word := range words[from : from+length] {
				joined = appendSquashed(joined, word)
			}
			if l.isOwnKind(joined) {
				return from, from + length
			}
		}
	}
	return 0, 0
}

func (l *line) isOwnKind(word []byte) bool {
	if bytes.EqualFold(word, l.object.kind) {
		return true
	}
	if l.object.kind != nil && isBuiltin(word) {
		return false // A built-in type is a child, even if the logger is named for it.
	}
	return bytes.EqualFold(word, l.object.key) || bytes.EqualFold(word, l.object.hint) || l.controllerNamedFor(word)
}

// namesAnotherKind reports whether words end in a kind other than the object's. A short form,
// such as "Cluster" for "CacheCluster", is the same kind.
func (l *line) namesAnotherKind(words [][]byte) bool {
	kind, last := l.object.kind, words[len(words)-1]
	return kind != nil && asKind(last) != nil && !bytes.HasPrefix(kind, last) && !bytes.HasSuffix(kind, last)
}

// namesChild reports whether a built-in type or a part of an object is among words.
func namesChild(words [][]byte) bool {
	for i, word := range words {
		var buffer [2 * maxSubject]byte
		lower := appendSquashed(buffer[:0], word)
		if isPartOfObject(lower) || isBuiltin(lower) || i+1 < len(words) && isBuiltin(appendSquashed(lower, words[i+1])) {
			return true
		}
	}
	return false
}

func isBuiltin(word []byte) bool {
	_, found := kube.BuiltinNamed(string(word))
	return found
}

// leadingWord returns the "Widget" in "Widget.shop.example" or "Widget(shop/cart)".
// A quoted name has none.
func leadingWord(token []byte) []byte {
	end := 0
	for end < len(token) && (isAlphanumeric(token[end]) || end > 0 && (token[end] == '-' || token[end] == '_')) {
		end++
	}
	return token[:end]
}

func isClauseEnd(c byte) bool {
	return c == ',' || c == '.' || c == ':' || c == ';' || c == '!' || c == '-'
}
