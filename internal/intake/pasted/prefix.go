package pasted

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const (
	// maxPrefixes is how many may be stacked on one line.
	maxPrefixes = 5
	// maxKnown bounds the prefixes and the sources that are remembered for one input.
	maxKnown = 4096
)

// place is what prefixes tell of where a line came from.
type place struct{ file, namespace, pod, container []byte }

// cut is one reading of a line's start as a prefix. Many lines only look so, and a cut
// stands only if it is sure, a log record follows it, or its key has stood before.
type cut struct {
	place
	rest []byte
	at   model.Time
	key  []byte
	sure bool
	// wordless lets it stand before any JSON, date or frame, as it takes no word away.
	wordless bool
}

// stripped is a line without its prefixes.
type stripped struct {
	record.Piece
	place
	fromRuntime bool
}

// prefixes takes off what tools put before each line, and learns an input's as it goes.
type prefixes struct {
	known   map[string]struct{}
	sources map[placeKey]*model.Source
	key     []byte
}

type placeKey struct {
	origin model.ID
	place  string
}

// strip takes off a line's prefixes, and reports whether it proved to be a log line.
func (p *prefixes) strip(text []byte) (stripped, bool) { return p.peel(text, cutters[:], maxPrefixes) }

// peel takes off up to depth prefixes, and reports whether text proved to be a log line.
func (p *prefixes) peel(text []byte, kinds []cutter, depth int) (line stripped, proven bool) {
	if logline.Unprefixed(text) {
		line.Text = text
		return line, true
	}
	if len(text) > 0 && text[0] != '{' && depth > 0 {
		if line.Piece, line.fromRuntime = record.CutCRI(text); line.fromRuntime {
			return line, true
		}
		for i, kind := range kinds {
			c, ok := kind(text)
			if !ok {
				continue
			}
			inner := kinds
			if i >= firstNames {
				inner = kinds[:firstNames] // Or any sentence would be a stack of names.
			}
			if line, ok = p.try(&c, inner, depth); ok {
				return line, true
			}
		}
	}
	return stripped{Piece: record.Piece{Text: text}}, depth < maxPrefixes && record.OpensRecord(text)
}

// cutter reads the start of a line that is not empty as one kind of prefix.
type cutter func([]byte) (cut, bool)

// cutters holds each kind of prefix. Where two fit a line, the first that stands wins.
var cutters = [...]cutter{
	cutMargin, cutSyslog, cutTime, cutBracket, cutCompose, cutGrep, cutNames(3), cutNames(2), cutNames(1),
}

const firstNames = len(cutters) - 3

func (p *prefixes) try(c *cut, inner []cutter, depth int) (stripped, bool) {
	line, proven := p.peel(c.rest, inner, depth-1)
	proven = proven || c.wordless && (bytes.HasPrefix(c.rest, []byte("{")) || logline.OpensDate(c.rest) || record.IsFrame(c.rest))
	if _, known := p.known[string(c.key)]; !known {
		if !proven && !c.sure {
			return line, false
		}
		p.learn(c.key)
	}
	// The inner prefix was written nearer to the program, so it knows best.
	if line.Time == 0 {
		line.Time = c.at
	}
	if line.file == nil {
		line.file = c.file
	}
	if line.namespace == nil {
		line.namespace = c.namespace
	}
	if line.pod == nil {
		line.pod = c.pod
	}
	if line.container == nil {
		line.container = c.container
	}
	return line, true
}

func (p *prefixes) learn(key []byte) {
	if len(key) == 0 {
		return
	}
	if p.known == nil || len(p.known) == maxKnown {
		p.known = map[string]struct{}{}
	}
	p.known[string(key)] = struct{}{}
}

// source returns origin with what a line's prefixes add to it.
func (p *prefixes) source(at *place, origin *model.Source) *model.Source {
	if at.file == nil && at.pod == nil && at.container == nil {
		return origin
	}
	p.key = p.key[:0]
	for _, part := range [...][]byte{at.file, at.namespace, at.pod, at.container} {
		p.key = append(append(p.key, part...), '\n')
	}
	if source := p.sources[placeKey{origin.ID(), string(p.key)}]; source != nil {
		return source
	}
	if p.sources == nil || len(p.sources) == maxKnown {
		p.sources = map[placeKey]*model.Source{}
	}
	added := at.within(origin)
	p.sources[placeKey{origin.ID(), string(p.key)}] = added
	return added
}

func (at *place) within(origin *model.Source) *model.Source {
	s := *origin
	if at.file != nil {
		s = *source.FromPath(string(at.file))
	}
	if at.pod != nil && string(at.pod) != s.Pod {
		s = model.Source{Name: s.Name, Pod: string(at.pod)}
	}
	if at.namespace != nil {
		s.Namespace = string(at.namespace)
	}
	if at.container != nil {
		s.Container = string(at.container)
	}
	return source.New(s)
}
