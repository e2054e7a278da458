package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// prettyObject is pretty-printed JSON that is put together line by line, because
// prefixes, colours or damage kept it from being scanned whole.
type prettyObject struct {
	partialLine
	depth int
}

func (p *prettyObject) open() bool { return p.depth > 0 }

// gatherPretty reports whether it took the line as part of an object.
func (d *decoder) gatherPretty(text []byte, source *model.Source, at model.Time) bool {
	p, line := &d.saved.pretty, bytes.TrimSpace(text)
	if len(line) == 0 {
		return false
	}
	if p.open() && (source.ID() != p.source.ID() || !continuesObject(line, p.depth)) {
		d.flushPretty()
	}
	if !p.open() {
		if string(line) != "{" {
			return false
		}
		*p = prettyObject{partialLine{text: append(p.text[:0], '{'), source: source, at: at}, 1}
		return true
	}
	if p.tooLarge = p.tooLarge || len(p.text)+1+len(text) > d.limits.Record; !p.tooLarge {
		p.text = append(append(p.text, '\n'), text...)
	}
	if last := line[len(line)-1]; last == '{' || last == '[' {
		p.depth++
	}
	if line[0] == '}' || line[0] == ']' {
		if p.depth == 1 {
			d.flushPretty()
		} else {
			p.depth--
		}
	}
	return true
}

func continuesObject(line []byte, depth int) bool {
	if ascii.HasAnyPrefix(line, `"`, "}", "]") {
		return true
	}
	// Only an array holds values with no key.
	return depth > 1 && (string(line) == "{" || ascii.HasAnyPrefix(line, "[", "{}", "true", "false", "null") ||
		len(bytes.Trim(line, "0123456789.-,")) == 0)
}

// flushPretty hands on the object in the making, finished or not.
func (d *decoder) flushPretty() {
	if p := &d.saved.pretty; p.open() {
		p.depth = 0
		if p.tooLarge {
			d.skip(TooLarge)
		} else if p.source.Pod != "" || !opensManifest(p.text) || !d.takeObject(p.text) {
			d.deliver(p.text, p.source, p.at)
		}
	}
}
