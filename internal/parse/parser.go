// Package parse turns records into observations. Each line goes through four stages:
//
//  1. An encoder reads its layout (package logline).
//  2. The keys of a [Vocabulary] tell which object it names.
//  3. The phrases of that Vocabulary tell what happened.
//  4. Conflicts are filed under their targets (package conflict), whatever the layout.
package parse

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/callsite"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/parse/logline"
)

// Options configures a Parser. The zero Options is the default.
type Options struct {
	// Vocabulary replaces [DefaultVocabulary]. It is read once, by [New].
	Vocabulary *Vocabulary
	// Near is a time from the caller's other input. It gives klog's lines their year.
	Near model.Time
	// Now replaces [time.Now], which is the last resort for that year.
	Now func() time.Time
	// Explain, if set, is told how each record was read.
	Explain func(Explanation)
}

// Parser is an [intake.Sink] that gathers observations. It is for one goroutine.
type Parser struct {
	options Options
	words   *lexicon
	voices  voices
	line    line
	// scratch holds the current line without its stack trace.
	scratch []byte

	folder   folder
	ranker   intake.Ranker
	streams  map[model.ID]*stream
	sources  []*model.SourceStats
	outcomes model.Outcomes
}

// stream is what is kept about one source during a batch.
type stream struct {
	model.SourceStats
	// awaiting holds the details of the source's latest line, until a frame gives their site.
	awaiting []*model.Detail
	finder   callsite.Finder
}

var _ intake.Sink = (*Parser)(nil)

// New returns a Parser with an empty batch.
func New(options Options) *Parser {
	if options.Vocabulary == nil {
		options.Vocabulary = DefaultVocabulary()
	}
	p := &Parser{options: options, words: newLexicon(options.Vocabulary), voices: voices{byParts: map[string]knownVoice{}}}
	p.Reset()
	return p
}

// Reset starts a new batch. A Batch that was already returned stays valid.
func (p *Parser) Reset() {
	p.folder = folder{byKey: map[string]*keyed{}}
	p.ranker.Reset()
	p.streams, p.sources = map[model.ID]*stream{}, nil
	p.outcomes = model.Outcomes{}
	p.line, p.scratch = line{}, nil // they may hold on to a huge record
}

// Batch returns what has been observed since the last Reset, with keys and sources in
// the order they were met. More records would change it, unless Reset comes first.
func (p *Parser) Batch() model.Batch {
	return model.Batch{Entries: p.folder.entries, Sources: p.sources}
}

// Outcomes counts the records since the last Reset.
func (p *Parser) Outcomes() model.Outcomes { return p.outcomes }

// Skip implements [intake.Sink].
func (p *Parser) Skip(fault intake.Fault) {
	if fault == intake.TooLarge {
		p.outcomes.TooLarge++
	} else {
		p.outcomes.Malformed++
	}
}

// Record implements [intake.Sink].
func (p *Parser) Record(record *intake.Record) {
	stream := p.streamOf(record.Source)
	stream.Lines++
	var used bool
	if record.Frame {
		used = stream.takeFrame(record.Text)
	} else {
		used = p.takeLine(record, stream)
	}
	if used {
		stream.Used++
		p.outcomes.Used++
	} else {
		p.outcomes.Ignored++
	}
}

func (p *Parser) streamOf(source *model.Source) *stream {
	s := p.streams[source.ID()]
	if s == nil {
		s = &stream{SourceStats: model.SourceStats{Source: source}}
		p.streams[source.ID()] = s
		p.sources = append(p.sources, &s.SourceStats)
	}
	return s
}

func (p *Parser) takeLine(record *intake.Record, stream *stream) (used bool) {
	stream.awaiting, stream.finder = stream.awaiting[:0], callsite.Finder{}
	l := &p.line
	l.targets = conflict.AppendTargets(l.targets[:0], record.Text)
	if len(l.targets) == 0 && !p.words.mayNameObject(record.Text) {
		at, _ := lineTime(logline.StampOf(record.Text), record.Time)
		stream.LastLine = max(stream.LastLine, at)
		return false
	}
	l.dropInvalidTargets()
	l.read(record.Text, p.words)
	at, precision := lineTime(l.Stamp, record.Time)
	stream.LastLine = max(stream.LastLine, at)
	if l.object.name == nil && len(l.targets) == 0 {
		return false
	}
	p.observe(record, stream, at, precision)
	return true
}

// takeFrame reports whether a line of a stack trace gave a site.
func (s *stream) takeFrame(text []byte) bool {
	if len(s.awaiting) == 0 {
		return false
	}
	site := s.finder.Next(text)
	if site == nil {
		return false
	}
	cleaned := clean(site, model.MaxName)
	for _, detail := range s.awaiting {
		detail.Site = cleaned
	}
	s.awaiting = s.awaiting[:0]
	return true
}

// lineTime chooses between a line's own time and the container runtime's. The runtime
// stamps a line just after it is written, which may be in the next second.
func lineTime(own logline.Stamp, runtime model.Time) (model.Time, model.Precision) {
	switch lag := runtime.Sub(own.Time); {
	case own.Time == 0 && logline.Believable(runtime):
		return runtime, model.PrecisionFraction
	case own.Time == 0:
		return 0, model.PrecisionNone
	case !own.WholeSeconds:
		return own.Time, model.PrecisionFraction
	case lag >= 0 && lag < 2*time.Second:
		return runtime, model.PrecisionFraction
	default:
		return own.Time, model.PrecisionSecond
	}
}

// SetNear changes [Options.Near] for the records that follow.
func (p *Parser) SetNear(near model.Time) { p.options.Near = near }

// FirstDate returns the first full date on any line of sample, or zero.
func FirstDate(sample []byte) model.Time {
	for text := range bytes.Lines(sample) {
		if at := logline.StampOf(text).Time; at.Dated() {
			return at
		}
	}
	return 0
}
