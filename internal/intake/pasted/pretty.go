package pasted

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/manifest"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// prettyObject is pretty-printed JSON that is gathered line by line, because prefixes, colours or
// damage kept it from being scanned whole.
type prettyObject struct {
	out     *record.Writer
	objects *manifest.Reader

	text     []byte
	source   *model.Source
	at       model.Time
	depth    int
	tooLarge bool
}

func (p *prettyObject) open() bool { return p.depth > 0 }

// gather reports whether it took the line as part of an object.
func (p *prettyObject) gather(text []byte, source *model.Source, at model.Time) bool {
	line := bytes.TrimSpace(text)
	if len(line) == 0 {
		return false
	}
	if p.open() && (source.ID() != p.source.ID() || !continuesObject(line, p.depth)) {
		p.Flush()
	}
	if !p.open() {
		if string(line) != "{" {
			return false
		}
		p.text, p.source, p.at, p.depth, p.tooLarge = append(p.text[:0], '{'), source, at, 1, false
		p.out.FlushBeforeNextLine(p)
		return true
	}
	if p.tooLarge = p.tooLarge || len(p.text)+1+len(text) > p.out.Limits.Record; !p.tooLarge {
		p.text = append(append(p.text, '\n'), text...)
	}
	if last := line[len(line)-1]; last == '{' || last == '[' {
		p.depth++
	}
	if line[0] == '}' || line[0] == ']' {
		if p.depth == 1 {
			p.Flush()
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

// Flush writes the object that is being gathered, finished or not.
func (p *prettyObject) Flush() {
	if p.open() {
		p.depth = 0
		if p.tooLarge {
			p.out.Skip(record.TooLarge)
		} else if p.source.Pod != "" || !manifest.OpensJSON(p.text) || !p.objects.ReadObject(p.text) {
			p.out.WriteTidied(p.text, p.source, p.at)
		}
	}
}
