package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/pattern"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// maxNumbers bounds the Number slots of one pattern. Later numbers are fixed text.
const maxNumbers = 32

// slotFinder collects the parts of a decoded line that may vary. All else is fixed text:
// the keys, the level, the logger, the caller, and whatever goes into a signature.
type slotFinder struct {
	*line
	spans   []pattern.Span
	numbers int
	// Each is true once a slot covers the very bytes that the parser took the value from.
	hasName, hasNamespace, hasID bool
}

// findSlots returns the line's slots and the layout of its time. It returns false if the
// time, the object or the pass id was read from a place where no slot may stand.
func (l *line) findSlots(words *vocabularyIndex) (spans []pattern.Span, layout logline.StampLayout, ok bool) {
	f := slotFinder{line: l, spans: make([]pattern.Span, 0, 8)}
	if l.Stamp.Time != 0 {
		span := pattern.Span{Slot: pattern.Stamp}
		if span.From, span.To, layout, ok = l.StampSpan(); !ok {
			return nil, 0, false
		}
		f.spans = append(f.spans, span)
	}
	for i, field := range l.Fields {
		if offset, mayVary := l.ValueOffset(field); mayVary {
			f.addField(i, offset)
		}
	}
	if l.object.name == nil {
		if offset, mayVary := l.MessageOffset(); mayVary && l.messageIsInert(words) {
			f.addNumbers(l.Message, offset, maxNumbers)
		}
		return f.spans, layout, true
	}
	return f.spans, layout, f.hasName && f.hasNamespace == (len(l.object.namespace) > 0) && f.hasID == l.hasPass()
}

// addField adds the slots in a field whose value begins at offset. A role that is not
// listed here has none.
func (f *slotFinder) addField(i, offset int) {
	field := f.Fields[i]
	switch f.roles[i] {
	case RolePassID:
		if id := f.passID(); f.object.name != nil && field.Value[0] == '"' && f.add(pattern.ID, id, field.Value, offset) {
			f.hasID = true
		}
	case RolePassNumber:
		f.addNumbers(field.Value, offset, 1)
	case roleNone, RoleNoise, RoleRequest, RoleRequestName, RoleRequestNamespace, RoleReference, RoleName, RoleBareName, RoleNamespace:
		// The parser reads these values only as references to an object.
		named := f.addReference(field, offset)
		switch {
		case field.Value[0] == '{':
			f.addNumbersInObject(field.Value, offset)
		case field.Value[0] != '"':
			f.addNumbers(field.Value, offset, maxNumbers)
		case !named:
			f.addNumbersInString(field.Value, offset)
		}
	default:
	}
}

// addReference adds slots where a field repeats the object's name or namespace, and
// reports whether it does.
func (f *slotFinder) addReference(field logline.Field, offset int) bool {
	if f.object.name == nil {
		return false
	}
	ref, before := f.referenceIn(field), len(f.spans)
	if bytes.Equal(ref.name, f.object.name) && f.add(pattern.Name, ref.name, field.Value, offset) {
		f.hasName = f.hasName || &ref.name[0] == &f.object.name[0]
	}
	// A namespace that stands alone under its key is read as the reference's name.
	for _, part := range [...][]byte{ref.namespace, ref.name} {
		if bytes.Equal(part, f.object.namespace) && f.add(pattern.Namespace, part, field.Value, offset) {
			f.hasNamespace = f.hasNamespace || &part[0] == &f.object.namespace[0]
		}
	}
	return len(f.spans) > before
}

// add makes a slot of part, if that was sliced from value, and reports whether it did.
func (f *slotFinder) add(slot pattern.Slot, part, value []byte, offset int) bool {
	at, ok := logline.Offset(value, part)
	if ok {
		f.spans = append(f.spans, pattern.Span{Slot: slot, From: offset + at, To: offset + at + len(part)})
	}
	return ok
}

// addNumbersInObject leaves out the members that are strings, which a reference is made of.
func (f *slotFinder) addNumbersInObject(object []byte, offset int) {
	for members := jsonscan.Object(object); members.Next(); {
		if members.Value[0] != '"' {
			f.addNumbers(members.Value, offset+members.Offset()-len(members.Value), maxNumbers)
		}
	}
}

// addNumbersInString adds the numbers that cannot change whether a string is a reference.
// Those lie after its first slash, and cannot make a name too long.
func (f *slotFinder) addNumbersInString(value []byte, offset int) {
	text := jsonscan.Bare(value)
	if bytes.HasPrefix(text, []byte("{")) || bytes.Contains(text, []byte("/namespaces/")) || bytes.IndexByte(text, '\\') >= 0 {
		return
	}
	name := text[bytes.IndexByte(text, '/')+1:]
	limit := (model.MaxName - len(text)) / pattern.MaxDigits
	if bytes.ContainsAny(name, " /") {
		limit = maxNumbers // It is no name, whatever its length.
	}
	f.addNumbers(name, offset+1+len(text)-len(name), limit)
}

// addNumbers adds up to limit numbers in text, which begins at offset. The digits in
// "k8s" and "v1" are part of a word, and no number.
func (f *slotFinder) addNumbers(text []byte, offset, limit int) {
	for at := 0; at < len(text) && limit > 0 && f.numbers < maxNumbers; {
		width := pattern.Number.Width(text[at:])
		if width > 0 && width <= pattern.MaxDigits && (at == 0 || !isAlphanumeric(text[at-1])) {
			f.spans = append(f.spans, pattern.Span{Slot: pattern.Number, From: offset + at, To: offset + at + width})
			f.numbers++
			limit--
		}
		at += max(width, 1)
	}
}

// messageIsInert reports whether a line that names no object would name none with other
// numbers in its message. Longer or shorter numbers move words into and out of the part
// of the message that is searched, so this looks at all of it.
func (l *line) messageIsInert(words *vocabularyIndex) bool {
	message := appendLower(nil, l.Message)
	if l.IsEvent || l.opening.text != nil || words.hasDigits || bytes.Contains(message, []byte(reconcileStem)) ||
		containsAny(message, words.retry) || containsAny(message, words.terminal) ||
		exhaustedWords.in(message) || noRetryWords.in(message) || dropWords.in(message) {
		return false
	}
	// A phrase may follow a tag, or a subject and the two words "has been".
	rest := message[decorationLength(message):]
	for range maxLeadingWords + 2 + 1 {
		if words.mayOpen(rest) {
			return false
		}
		_, rest, _ = bytes.Cut(rest, []byte(" "))
	}
	// A reference counts for more if the message repeats its key.
	return !slices.ContainsFunc(l.Fields, func(field logline.Field) bool {
		ref := l.referenceIn(field)
		return ref.namespace != nil && ref.valid()
	})
}
