// Package parse turns records into observations. Each line goes through four stages:
//
//  1. An encoder reads its layout (package logline).
//  2. The keys of a [Vocabulary] tell which object it names.
//  3. The phrases of that Vocabulary tell what happened.
//  4. Conflicts are filed under their targets (package conflict), whatever the layout.
//
// A line that matches a learnt pattern skips these stages, with the same result.
package parse

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/callsite"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// Options configures a Parser. The zero Options is the default.
type Options struct {
	// Vocabulary replaces [DefaultVocabulary]. It is read once, by [New].
	Vocabulary *Vocabulary
	// ReferenceTime is a time from the caller's other input. klog's lines state no year, and
	// get the one that brings them closest to it.
	ReferenceTime model.Time
	// Now replaces [time.Now], which gives that year if nothing else does.
	Now func() time.Time
	// Explain, if set, is told how each record was read.
	Explain func(Explanation)
}

// Parser is an [intake.Sink] that gathers observations. It is not safe for concurrent use.
type Parser struct {
	options    Options
	words      *vocabularyIndex
	signatures signatures
	line       line
	patterns   patternCache
	errors     errorExcerpts
	// scratch holds the current line without its stack trace.
	scratch []byte
	// rejected holds the objects that the current line's conflicts were filed under.
	rejected []model.Object

	batch    entrySet
	ranker   intake.Ranker
	audit    audit.Stream
	streams  map[model.ID]*stream
	latest   *stream
	sources  []*model.SourceStats
	outcomes model.Outcomes
	// usedBefore counts the used records in the batches that [Parser.TakePart] has returned.
	usedBefore int64
	// signs counts the batch's signs. Their lines do not count as used, since any program has some.
	signs int64
}

// stream is the state of one source during a batch.
type stream struct {
	model.SourceStats
	// awaitingSite holds the details of the source's latest line, until a stack frame gives
	// their call site.
	awaitingSite []*model.Detail
	finder       callsite.Finder
	clock
	sampling sampling
	errors   recentErrors
}

var _ intake.Sink = (*Parser)(nil)

// New returns a Parser with an empty batch.
func New(options Options) *Parser {
	if options.Vocabulary == nil {
		options.Vocabulary = DefaultVocabulary()
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	p := &Parser{options: options, words: newVocabularyIndex(options.Vocabulary), signatures: signatures{byParts: map[string]knownSignature{}}}
	p.patterns.tree.StampWidth, p.patterns.credit = p.patterns.readStamp, maxCredit
	p.Reset()
	return p
}

// Reset starts a new batch. A Batch that was already returned stays valid.
func (p *Parser) Reset() {
	p.batch = entrySet{byKey: map[string]*keyEntry{}}
	p.ranker.Reset()
	p.audit = audit.Stream{}
	p.streams, p.latest, p.sources = map[model.ID]*stream{}, nil, nil
	p.outcomes, p.usedBefore, p.signs = model.Outcomes{}, 0, 0
	p.line, p.scratch = line{}, nil // They may hold on to a huge record.
}

// Batch returns what has been observed since the last Reset, with keys and sources in the
// order of their first lines. Call Reset before adding more records, or they will change it.
func (p *Parser) Batch() model.Batch {
	batch, correct := model.Batch{Entries: slices.Concat(p.batch.held, p.batch.entries), Sources: p.sources}, p.TimeCorrection()
	for _, entry := range batch.Entries {
		correct(entry.Observations)
	}
	return batch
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
	if p.takeCached(record) || p.takeCluster(record) || p.takeOmitted(record) || p.takeWrapped(record) {
		return
	}
	if record.IsManifest() { // An error that an object quotes is not a new one.
		p.outcomes.Ignored++
		return
	}
	stream := p.streamOf(record.Source)
	var used bool
	// klog indents the lines of a long error as a trace does, and one may hold a conflict.
	if (record.Frame || len(stream.awaitingSite) > 0 && callsite.OpensTrace(record.Text)) && conflict.Index(record.Text) < 0 {
		used = p.takeFrame(record, stream)
	} else {
		used = p.takeLine(record, stream)
	}
	if isCrash(record.Text) {
		p.observeCrash(record, stream)
	}
	p.countRecord(stream, used)
}

func (p *Parser) countRecord(stream *stream, used bool) {
	if stream.Lines++; used {
		stream.Used++
		p.outcomes.Used++
	} else {
		p.outcomes.Ignored++
	}
}

func (p *Parser) streamOf(source *model.Source) *stream {
	if p.latest != nil && p.latest.Source == source {
		return p.latest
	}
	s := p.streams[source.ID()]
	if s == nil {
		s = &stream{SourceStats: model.SourceStats{Source: source}}
		p.streams[source.ID()] = s
		p.sources = append(p.sources, &s.SourceStats)
	}
	p.latest = s
	return s
}

func (p *Parser) takeLine(record *intake.Record, stream *stream) (used bool) {
	stream.awaitingSite, stream.finder = stream.awaitingSite[:0], callsite.Finder{}
	l := &p.line
	l.targets, p.rejected = conflict.AppendTargets(l.targets[:0], record.Text), nil
	l.dropInvalidTargets()
	l.read(record.Text, p.words)
	at, precision := p.timeOf(l.Stamp, record, stream)
	if used = l.object.name != nil || len(l.targets) > 0; used {
		p.observe(record, stream, at, precision)
	}
	if l.sign != "" {
		p.observeSign(record, stream, at, precision)
	}
	stream.noteWorkers(l, at)
	stream.count(new(l.stats(used)), at, used)
	p.learn(record.Text)
	if p.options.Explain != nil {
		p.explainLine(record, at)
	}
	return used
}

// takeFrame reads one line of a stack trace, and reports whether it gave a call site.
func (p *Parser) takeFrame(record *intake.Record, stream *stream) (used bool) {
	stream.Understood++
	var site string
	if len(stream.awaitingSite) > 0 {
		site = clean(stream.finder.Next(record.Text), model.MaxName)
	}
	if site != "" {
		for _, detail := range stream.awaitingSite {
			detail.Site = site
		}
		stream.awaitingSite = stream.awaitingSite[:0]
	}
	if p.options.Explain != nil {
		p.explainFrame(record, site)
	}
	return site != ""
}
