package pasted

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const (
	// maxPrefixes is how many prefixes one line may have.
	maxPrefixes = 5
	// maxRemembered bounds the prefixes and the sources that are remembered for one input.
	maxRemembered = 4096
)

// location is where a line came from, as far as its prefixes say.
type location struct{ file, namespace, pod, container []byte }

// match is a possible prefix at the start of a line. Ordinary text often looks like one, so a
// match is accepted only if it is certain, if a log line follows it, or if its key has been
// accepted before.
type match struct {
	location
	rest []byte
	at   model.Time
	// key is the part of the prefix that repeats from line to line.
	key     []byte
	certain bool
	// hasNoWords is set if taking the prefix off can lose no words, as with a time. Then any JSON,
	// date or stack frame after it counts as a log line.
	hasNoWords bool
}

// strippedLine is a line without its prefixes.
type strippedLine struct {
	record.Piece
	location
	fromRuntime bool
}

// prefixes takes off what tools put before each line, and remembers the prefixes that it has
// accepted in this input.
type prefixes struct {
	known   map[string]struct{}
	sources map[locationKey]*model.Source
	key     []byte
}

type locationKey struct {
	origin   model.ID
	location string
}

// strip takes off a line's prefixes, and reports whether the rest is known to be a log line.
func (p *prefixes) strip(text []byte) (strippedLine, bool) {
	return p.stripUpTo(text, matchers[:], maxPrefixes)
}

// stripUpTo is strip for at most depth prefixes of the given kinds.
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
				inner = candidates[:firstNameMatcher] // Otherwise any sentence would be read as names.
			}
			if line, ok = p.try(&m, inner, depth); ok {
				return line, true
			}
		}
	}
	return strippedLine{Piece: record.Piece{Text: text}}, depth < maxPrefixes && record.OpensRecord(text)
}

// matcher looks for one kind of prefix at the start of a line that is not empty.
type matcher func([]byte) (match, bool)

// matchers has a row for each kind of prefix, and the first match that is accepted wins. The three
// that match bare names must stay last.
var matchers = [...]matcher{
	matchMargin, matchSyslog, matchTime, matchBracket, matchCompose, matchGrep, matchNames(3), matchNames(2), matchNames(1),
}

const firstNameMatcher = len(matchers) - 3

// try accepts or refuses a match, after stripping what follows it with the inner matchers.
func (p *prefixes) try(m *match, inner []matcher, depth int) (strippedLine, bool) {
	line, isLogLine := p.stripUpTo(m.rest, inner, depth-1)
	isLogLine = isLogLine || m.hasNoWords && (bytes.HasPrefix(m.rest, []byte("{")) || logline.OpensDate(m.rest) || record.IsFrame(m.rest))
	if _, known := p.known[string(m.key)]; !known {
		if !isLogLine && !m.certain {
			return line, false
		}
		p.learn(m.key)
	}
	// An inner prefix was written closer to the program, so what it says is preferred.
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
