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
	// maxRemembered bounds the prefixes and the sources that are remembered for one input.
	maxRemembered = 4096
)

// location is what prefixes tell of where a line came from.
type location struct{ file, namespace, pod, container []byte }

// match is one reading of a line's start as a prefix. Many lines only look so, and a cut
// stands only if it is sure, a log record follows it, or its key has stood before.
type match struct {
	location
	rest    []byte
	at      model.Time
	key     []byte
	certain bool
	// hasNoWords lets it stand before any JSON, date or frame, as it takes no word away.
	hasNoWords bool
}

// strippedLine is a line without its prefixes.
type strippedLine struct {
	record.Piece
	location
	fromRuntime bool
}

// prefixes takes off what tools put before each line, and learns an input's as it goes.
type prefixes struct {
	known   map[string]struct{}
	sources map[locationKey]*model.Source
	key     []byte
}

type locationKey struct {
	origin   model.ID
	location string
}

// strip takes off a line's prefixes, and reports whether it proved to be a log line.
func (p *prefixes) strip(text []byte) (strippedLine, bool) {
	return p.stripUpTo(text, matchers[:], maxPrefixes)
}

// stripUpTo takes off up to depth prefixes, and reports whether text proved to be a log line.
func (p *prefixes) stripUpTo(text []byte, candidates []matcher, depth int) (line strippedLine, isLogLine bool) {
	if logline.Unprefixed(text) {
		line.Text = text
		return line, true
	}
	if len(text) > 0 && text[0] != '{' && depth > 0 {
		if line.Piece, line.fromRuntime = record.CutCRI(text); line.fromRuntime {
			return line, true
		}
		for i, candidate := range candidates {
			m, ok := candidate(text)
			if !ok {
				continue
			}
			inner := candidates
			if i >= firstNameMatcher {
				inner = candidates[:firstNameMatcher] // Or any sentence would be a stack of names.
			}
			if line, ok = p.try(&m, inner, depth); ok {
				return line, true
			}
		}
	}
	return strippedLine{Piece: record.Piece{Text: text}}, depth < maxPrefixes && record.OpensRecord(text)
}

// matcher reads the start of a line that is not empty as one kind of prefix.
type matcher func([]byte) (match, bool)

// matchers holds each kind of prefix. Where two fit a line, the first that stands wins.
var matchers = [...]matcher{
	matchMargin, matchSyslog, matchTime, matchBracket, matchCompose, matchGrep, matchNames(3), matchNames(2), matchNames(1),
}

const firstNameMatcher = len(matchers) - 3

func (p *prefixes) try(m *match, inner []matcher, depth int) (strippedLine, bool) {
	line, isLogLine := p.stripUpTo(m.rest, inner, depth-1)
	isLogLine = isLogLine || m.hasNoWords && (bytes.HasPrefix(m.rest, []byte("{")) || logline.OpensDate(m.rest) || record.IsFrame(m.rest))
	if _, known := p.known[string(m.key)]; !known {
		if !isLogLine && !m.certain {
			return line, false
		}
		p.learn(m.key)
	}
	// The inner prefix was written nearer to the program, so it knows best.
	if line.Time == 0 {
		line.Time = m.at
	}
	if line.file == nil {
		line.file = m.file
	}
	if line.namespace == nil {
		line.namespace = m.namespace
	}
	if line.pod == nil {
		line.pod = m.pod
	}
	if line.container == nil {
		line.container = m.container
	}
	return line, true
}

func (p *prefixes) learn(key []byte) {
	if len(key) == 0 {
		return
	}
	if p.known == nil || len(p.known) == maxRemembered {
		p.known = map[string]struct{}{}
	}
	p.known[string(key)] = struct{}{}
}

// source returns origin with what a line's prefixes add to it.
func (p *prefixes) source(at *location, origin *model.Source) *model.Source {
	if at.file == nil && at.pod == nil && at.container == nil {
		return origin
	}
	p.key = p.key[:0]
	for _, part := range [...][]byte{at.file, at.namespace, at.pod, at.container} {
		p.key = append(append(p.key, part...), '\n')
	}
	if source := p.sources[locationKey{origin.ID(), string(p.key)}]; source != nil {
		return source
	}
	if p.sources == nil || len(p.sources) == maxRemembered {
		p.sources = map[locationKey]*model.Source{}
	}
	added := at.within(origin)
	p.sources[locationKey{origin.ID(), string(p.key)}] = added
	return added
}

func (at *location) within(origin *model.Source) *model.Source {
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
