package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/parse/pattern"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const (
	maxPatterns     = 4096
	maxPatternBytes = 1024
	maxPieces       = 64

	// Learning a line costs about as much as decoding three. A new parser may learn a few
	// hundred at once; after that, hits pay for it, and one miss in 64.
	learnCost, missCredit, hitCredit = 64, 1, 8
	maxCredit                        = 512 * learnCost
)

// probes stand in for the slots' texts, to see whether a line's meaning depends on them.
var probes = pattern.Captures{
	pattern.Number: []byte("7"), pattern.Name: []byte("zq-probe.1"), pattern.Namespace: []byte("zq-space"), pattern.ID: []byte("zq-pass"),
}

// learn makes a pattern of the line that has just been decoded. It knows nothing of
// layouts: it guesses at the slots, and keeps the guess only if the line means the same
// with other text in them.
func (p *Parser) learn(text []byte) {
	k, l := &p.known, &p.line
	if k.credit += missCredit; k.credit < learnCost || len(text) > maxPatternBytes || p.options.Explain != nil {
		return
	}
	meant, ordinary := p.meaningOf(l)
	if !ordinary {
		return
	}
	k.credit -= learnCost
	values := l.slotValues()
	// Other numbers could make a time of what is none here. In a line of no known layout,
	// that could only be at its start, where takeKnown looks.
	for _, numbers := range [...]bool{l.Stamp.Time != 0 || !l.Format.Known() && !meant.used, false} {
		pieces, found := cutIntoPieces(text, l.Stamp, &values, numbers)
		if !found {
			return
		}
		if len(pieces) <= maxPieces && p.confirms(pieces, &values, meant) {
			if k.tree.Len() >= maxPatterns {
				k.tree.Clear()
			}
			k.tree.Add(pieces, &knownLine{meaning: meant, message: []byte(meant.message)})
			return
		}
	}
}

// meaningOf returns false for a line that must be decoded each time.
func (p *Parser) meaningOf(l *line) (meaning, bool) {
	object := &l.object
	m := meaning{used: object.name != nil}
	if len(l.targets) > 0 || m.used && (l.action.Fails() || l.HasStack() || object.inMessage || isCounter(l.passID())) {
		return meaning{}, false
	}
	// What names nothing in a message that speaks of a pass may hang on the words in it.
	if m.lineStats = l.lineStats(m.used); !m.used {
		return m, l.opening.text == nil && !l.IsEvent
	}
	m.action, m.hasPass, m.message = l.action, l.hasPass(), string(l.Message)
	m.controller, m.logger, m.phrase = string(l.value(RoleController)), string(ownLogger(l.Logger)), string(l.phrase)
	m.group, m.hasGroup, m.kind, m.hint = string(object.group), object.group != nil, string(object.kind), string(object.hint)
	if m.observed = l.isInformative(); m.observed {
		object.applyScope(p.signatures.get(m.signatureParts("", 0)))
	}
	m.clusterScoped = object.namespace != nil && len(object.namespace) == 0
	return m, true
}

func (l *line) slotValues() (values pattern.Captures) {
	if l.object.name != nil {
		values[pattern.Name], values[pattern.Namespace], values[pattern.ID] = l.object.name, l.object.namespace, l.passID()
	}
	return values
}

// cutIntoPieces finds the slots in text. It notes the stamp's text in values, and returns
// false if there is a stamp that it cannot find.
func cutIntoPieces(text []byte, stamp logline.Stamp, values *pattern.Captures, numbers bool) (pieces []pattern.Piece, found bool) {
	values[pattern.Stamp] = nil
	fixedFrom := 0
	for at := 0; at < len(text); {
		slot, width := slotAt(text, at, stamp, values, numbers)
		if slot == pattern.Fixed {
			at += width
			continue
		}
		if slot == pattern.Stamp {
			values[slot] = text[at : at+width]
		}
		pieces = append(pieces, pattern.Piece{Text: string(text[fixedFrom:at])}, pattern.Piece{Slot: slot})
		at += width
		fixedFrom = at
	}
	return append(pieces, pattern.Piece{Text: string(text[fixedFrom:])}), stamp.Time == 0 || values[pattern.Stamp] != nil
}

func slotAt(text []byte, at int, stamp logline.Stamp, values *pattern.Captures, numbers bool) (pattern.Slot, int) {
	rest := text[at:]
	if stamp.Time != 0 && values[pattern.Stamp] == nil {
		if read, width := logline.ReadStamp(rest); read == stamp {
			return pattern.Stamp, width
		}
	}
	if word := rest[:pattern.Name.Width(rest)]; len(word) > 0 && (at == 0 || pattern.Name.Width(text[at-1:at]) == 0) {
		for _, slot := range [...]pattern.Slot{pattern.Name, pattern.Namespace, pattern.ID} {
			if bytes.Equal(word, values[slot]) {
				return slot, len(word)
			}
		}
	}
	// The digits in "k8s" and "v1" are part of a word.
	width := pattern.Number.Width(rest)
	if numbers && width > 0 && (at == 0 || !isAlphanumeric(text[at-1])) {
		return pattern.Number, width
	}
	return pattern.Fixed, max(width, 1)
}

// confirms decodes the pattern with the probes in its slots.
func (p *Parser) confirms(pieces []pattern.Piece, values *pattern.Captures, meant meaning) bool {
	var text []byte
	for _, piece := range pieces {
		if piece.Slot == pattern.Stamp {
			text = append(text, values[pattern.Stamp]...)
		}
		text = append(append(text, piece.Text...), probes[piece.Slot]...)
	}
	probe := &p.probe
	probe.read(text, p.words)
	if again, ordinary := p.meaningOf(probe); !ordinary || again != meant || probe.Stamp != p.line.Stamp {
		return false
	}
	found := probe.slotValues()
	for _, slot := range [...]pattern.Slot{pattern.Name, pattern.Namespace, pattern.ID} {
		if len(values[slot]) > 0 && !bytes.Equal(found[slot], probes[slot]) {
			return false
		}
	}
	return true
}
