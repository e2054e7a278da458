// Package evidence holds what a scan has read, reduced and masked, in bounded memory. A scan's
// report is made from nothing else, so the saved file gives the same report.
package evidence

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

const (
	// DefaultBudget holds about 250,000 lines of passes, or 50,000 of failures.
	DefaultBudget = 64 << 20
	// chunkSize is how much of a source is compressed, and dropped, at once.
	chunkSize = 64 << 10
	// compression is about how many times smaller a chunk gets.
	compression = 6
	maxSources  = 2000
)

// Buffer keeps the records that tell something, and counts the others. Beyond its budget it drops
// the oldest records of the largest source, and says so. It is safe for concurrent use.
type Buffer struct {
	unseen *unseen.List

	mu      sync.Mutex
	sieve   *parse.Sieve
	events  audit.Stream
	sources []*source
	byID    map[model.ID]*source
	// room is what is left of the budget.
	room      int
	records   int64
	workloads map[model.Workload]*workload
}

// source is what is kept of one stream.
type source struct {
	*model.Source
	full    []chunk
	filling chunk
	size    int
	omitted model.Reading
	// cutUntil is the time of the last record that was dropped, or zero.
	cutUntil model.Time
	// workload is nil unless the source is a container that was expected.
	workload *workload
}

// chunk is some records as lines of JSON, compressed once it is full.
type chunk struct {
	lines []byte
	size  int
	last  model.Time
}

// NewBuffer returns a Buffer whose records take about budget bytes, here and in a parser together.
func NewBuffer(options parse.Options, budget int, unseen *unseen.List) *Buffer {
	return &Buffer{unseen: unseen, sieve: parse.NewSieve(options), byID: map[model.ID]*source{}, workloads: map[model.Workload]*workload{}, room: budget}
}

// Add takes a record, which need only be valid during the call.
func (b *Buffer) Add(record *intake.Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	from := b.sourceOf(record)
	if from == nil {
		return
	}
	size := b.sieve.Sift(record, &from.omitted)
	if from.isUnproved() {
		b.weigh(from, record, size > 0)
	}
	if size == 0 {
		return
	}
	kept := *record
	if kept.Audit {
		kept.Text, kept.Audit = b.events.Strip(kept.Text), false
	}
	if !parse.IsOwnLine(kept.Text) { // Those are masked field by field, when they are made.
		kept.Text = mask.Bytes(kept.Text)
	}
	b.records++
	kept.Number = b.records
	b.room -= from.add(&kept, size)
	for b.room < 0 {
		if !b.dropOldest() {
			return
		}
	}
}

func (b *Buffer) sourceOf(record *intake.Record) *source {
	from := b.byID[record.Source.ID()]
	if from != nil {
		return from
	}
	program := b.workloads[record.Source.Workload()]
	if record.Source.Pod != "" && (len(b.sources) >= maxSources || program == nil && len(b.workloads) >= maxSources) {
		b.unseen.Set("evidence sources", fmt.Sprintf("Only the first %s were read. Use --namespace or a shorter --for.", format.Plural(maxSources, "container")))
		return nil
	}
	from = &source{Source: record.Source, workload: program}
	b.sources, b.byID[from.ID()] = append(b.sources, from), from
	return from
}

// add returns how much the source has grown.
func (s *source) add(record *intake.Record, size int) int {
	// A stack trace stays with its line, unless it has no end.
	if length := len(s.filling.lines); length >= chunkSize && !record.Frame || length >= 4*chunkSize {
		full := s.filling
		full.lines = bytes.Clone(s2.Encode(nil, full.lines)) //nolint:staticcheck // Its successor would be one more module.
		s.full, s.filling = append(s.full, full), chunk{}
	}
	before := len(s.filling.lines)
	s.filling.lines = intake.AppendForwarded(s.filling.lines, record, nil)
	size += (len(s.filling.lines) - before) / compression
	s.filling.size, s.filling.last, s.size = s.filling.size+size, record.Time, s.size+size
	return size
}

// dropOldest keeps each source's latest records, since they tell whether a problem is still open.
func (b *Buffer) dropOldest() bool {
	var largest *source
	for _, s := range b.sources {
		if len(s.full) > 0 && (largest == nil || s.dropsBefore(largest)) {
			largest = s
		}
	}
	if largest == nil {
		return false
	}
	oldest := largest.full[0]
	largest.full = slices.Delete(largest.full, 0, 1)
	largest.size, b.room = largest.size-oldest.size, b.room+oldest.size
	largest.cutUntil = max(largest.cutUntil, oldest.last, 1)
	b.noteCuts()
	return true
}

// dropsBefore spares operators' logs for as long as a guess has lines to lose.
func (s *source) dropsBefore(other *source) bool {
	if s.isUnproved() != other.isUnproved() {
		return s.isUnproved()
	}
	return s.size > other.size
}

// noteCuts tells of the sources in the evidence that have lost records.
func (b *Buffer) noteCuts() {
	var cut []string
	var until model.Time
	for _, s := range b.sources {
		if s.cutUntil != 0 && !s.isUnproved() {
			cut, until = append(cut, s.Label()), max(until, s.cutUntil)
		}
	}
	if len(cut) == 0 {
		return
	}
	slices.Sort(cut)
	b.unseen.Set("evidence size", fmt.Sprintf(
		"More came from %s than a scan can hold, so what came before %s was not all judged. Use --namespace, or a shorter --since or --for.",
		format.List(slices.Compact(cut), 3), format.Time(until)))
}

// Reader gives the evidence as it is now, as lines of JSON for [intake.ReadFile].
func (b *Buffer) Reader() io.Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	var parts []io.Reader
	for _, s := range b.sources {
		if s.isUnproved() {
			continue
		}
		for _, full := range s.full {
			parts = append(parts, &unpacker{packed: full.lines})
		}
		parts = append(parts, bytes.NewReader(s.filling.lines)) // It is only ever appended to.
		if s.omitted.Lines > 0 || s.omitted.Conduct.IsOperator {
			counts := intake.Record{Text: parse.OmittedLine(s.omitted), Source: s.Source, Number: b.records + 1}
			parts = append(parts, bytes.NewReader(intake.AppendForwarded(nil, &counts, nil)))
		}
	}
	return io.MultiReader(parts...)
}

// unpacker decompresses a chunk when it is first read, so that only one is unpacked at a time.
type unpacker struct {
	packed []byte
	plain  bytes.Reader
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.packed != nil {
		plain, err := s2.Decode(nil, u.packed)
		if err != nil {
			return 0, fmt.Errorf("unpack the evidence: %w", err)
		}
		u.packed = nil
		u.plain.Reset(plain)
	}
	return u.plain.Read(p)
}
