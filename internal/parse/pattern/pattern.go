// Package pattern matches a line against many patterns at once. A pattern is fixed text
// with slots, and all of them share one radix tree, so a match costs little more than one
// comparison of the line.
package pattern

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Slot is a kind of text that varies between the lines of one pattern.
type Slot uint8

// The slots. If a slot other than Number occurs twice in a pattern, both must match the same
// text.
const (
	// Fixed marks a piece that is fixed text, and not a slot.
	Fixed Slot = iota
	// Number is a run of up to MaxDigits digits.
	Number
	// Stamp is a time, as measured by the tree's StampWidth.
	Stamp
	// Name, Namespace and ID are runs of lower-case letters, digits, dots and hyphens.
	Name
	Namespace
	ID
	slotCount
)

// MaxDigits is the longest run that a Number matches.
const MaxDigits = 19

// Piece is one part of a pattern.
type Piece struct {
	Slot Slot
	Text string
}

// Span is the place of one slot in a line.
type Span struct {
	Slot     Slot
	From, To int
}

// Cut returns the pattern of a line with slots at the given spans, which must not
// overlap. It sorts the spans.
func Cut(line []byte, spans []Span) []Piece {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	text, from := string(line), 0
	pieces := make([]Piece, 0, 2*len(spans)+1)
	for _, span := range spans {
		pieces, from = append(pieces, Piece{Text: text[from:span.From]}, Piece{Slot: span.Slot}), span.To
	}
	return append(pieces, Piece{Text: text[from:]})
}

// Captures holds the text that each slot matched. It is nil for Number, and for the slots that
// the pattern lacks.
type Captures [slotCount][]byte

// Tree maps patterns to values.
type Tree[V any] struct {
	// StampWidth measures the time that text begins with, and gives zero for none.
	StampWidth func(text []byte) int

	root node[V]
	size int
}

// node matches either a slot or its text.
type node[V any] struct {
	slot Slot
	// again is true if an earlier node on the path has captured the slot.
	again bool
	text  string
	// fixed[i] is the child whose text begins with firsts[i].
	firsts  string
	fixed   []*node[V]
	slotted []*node[V]
	// value belongs to the pattern that ends here, and captured lists that pattern's slots.
	value    *V
	captured [slotCount]bool
}

// Len is the number of patterns.
func (t *Tree[V]) Len() int { return t.size }

// Clear forgets every pattern.
func (t *Tree[V]) Clear() { t.root, t.size = node[V]{}, 0 }

// Add stores a value for a pattern.
func (t *Tree[V]) Add(pieces []Piece, value *V) {
	at := &t.root
	var captured [slotCount]bool
	for _, piece := range pieces {
		if piece.Slot == Fixed {
			at = at.withText(piece.Text)
			continue
		}
		at = at.withSlot(piece.Slot, captured[piece.Slot])
		captured[piece.Slot] = piece.Slot != Number
	}
	if at.value == nil {
		t.size++
	}
	at.value, at.captured = value, captured
}

func (n *node[V]) withSlot(slot Slot, again bool) *node[V] {
	for _, child := range n.slotted {
		if child.slot == slot {
			return child
		}
	}
	n.slotted = append(n.slotted, &node[V]{slot: slot, again: again})
	return n.slotted[len(n.slotted)-1]
}

func (n *node[V]) withText(text string) *node[V] {
	for text != "" {
		at := strings.IndexByte(n.firsts, text[0])
		if at < 0 {
			n.firsts, n.fixed = n.firsts+text[:1], append(n.fixed, &node[V]{text: text})
			return n.fixed[len(n.fixed)-1]
		}
		child, shared := n.fixed[at], 0
		for shared < min(len(text), len(child.text)) && text[shared] == child.text[shared] {
			shared++
		}
		if shared < len(child.text) {
			rest := *child
			rest.text = child.text[shared:]
			*child = node[V]{text: text[:shared], firsts: rest.text[:1], fixed: []*node[V]{&rest}}
		}
		n, text = child, text[shared:]
	}
	return n
}

// Match returns the value of a pattern that matches the whole line, or nil. It prefers fixed
// text to a slot. It visits no node twice, so no line can cost more than the size of the tree.
func (t *Tree[V]) Match(line []byte, captures *Captures) *V {
	end := t.match(&t.root, line, captures)
	if end == nil {
		return nil
	}
	for slot, captured := range end.captured {
		if !captured {
			captures[slot] = nil
		}
	}
	return end.value
}

// match continues below a node that has matched. It recurses only where several children could
// match.
func (t *Tree[V]) match(n *node[V], rest []byte, captures *Captures) *node[V] {
	for len(rest) > 0 {
		next, width := n.fixedChild(rest), 0
		if next != nil {
			width = len(next.text)
		}
		for _, child := range n.slotted {
			if next != nil {
				if end := t.match(next, rest[width:], captures); end != nil {
					return end
				}
			}
			if next, width = child, t.capture(child, rest, captures); width == 0 {
				next = nil
			}
		}
		if next == nil {
			return nil
		}
		n, rest = next, rest[width:]
	}
	if n.value == nil {
		return nil
	}
	return n
}

func (n *node[V]) fixedChild(rest []byte) *node[V] {
	for i := range len(n.firsts) {
		if n.firsts[i] == rest[0] {
			if child := n.fixed[i]; len(rest) >= len(child.text) && string(rest[:len(child.text)]) == child.text {
				return child
			}
			break
		}
	}
	return nil
}

// capture returns the width of a node's slot at the start of rest, or zero.
func (t *Tree[V]) capture(n *node[V], rest []byte, captures *Captures) (width int) {
	switch {
	case n.slot == Number:
		if width = Number.Width(rest); width > MaxDigits {
			return 0
		}
		return width
	case n.again && bytes.HasPrefix(rest, captures[n.slot]):
		return len(captures[n.slot])
	case n.again:
		return 0
	case n.slot == Stamp:
		width = t.StampWidth(rest)
	default:
		width = n.slot.Width(rest)
	}
	captures[n.slot] = rest[:width]
	return width
}

// Width returns the length of the run of the slot's characters that text begins with. It does
// not apply to Stamp.
func (s Slot) Width(text []byte) int {
	allowed := byte(nameByte)
	if s == Number {
		allowed = digitByte
	}
	for i, c := range text {
		if classes[c]&allowed == 0 {
			return i
		}
	}
	return len(text)
}

const (
	digitByte = 1 << iota
	nameByte
)

var classes = func() (table [256]byte) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz.-" {
		table[c] = nameByte
	}
	for _, c := range "0123456789" {
		table[c] = nameByte | digitByte
	}
	return table
}()
