package export

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// lineOverhead is about what a held line costs beside its text.
const lineOverhead = 96

// sorter puts each source's lines back in the order in which they were logged, since a stack trace
// or a multi-line value is a run of records. It holds a bounded number of bytes at a time.
type sorter struct {
	out *record.Writer
	// envelopes opens a line that is a shipper's record, as in Container Insights.
	envelopes *shipper.Reader

	lines       []heldLine
	size, count int
	latest      model.Time
	// rises and falls count the steps in time from one of a source's lines to its next.
	rises, falls int
	// traces is above zero if stack traces run forwards among lines of the same time, and below
	// if they run backwards. A store that sorts newest first may do either.
	traces      int
	newestFirst bool
}

type heldLine struct {
	text   []byte
	source *model.Source
	at     model.Time
	// place is the time to sort by: a line that has none stays with the line before it.
	place                  model.Time
	number                 int
	piece, partial, stderr bool
}

func (s *sorter) add(text []byte, line heldLine, newestFirst bool) {
	s.latest, s.newestFirst = cmp.Or(line.at, s.latest), newestFirst
	line.text, line.place, line.number = bytes.Clone(text), s.latest, s.count
	s.count++
	s.lines = append(s.lines, line)
	if s.size += len(text) + lineOverhead; s.size > s.capacity() {
		s.flush(false)
	}
}

func (s *sorter) capacity() int { return record.MaxHeldRecords * s.out.Limits.Record }

// flushIfLive is called when the input has paused. Lines that came oldest first need not wait, and
// may be from a tail that sends no more for a long time.
func (s *sorter) flushIfLive() {
	rising := len(s.lines) > 1 && s.lines[0].place < s.lines[len(s.lines)-1].place || s.rises > 0
	if rising && s.falls == 0 && slices.IsSortedFunc(s.lines, func(a, b heldLine) int { return cmp.Compare(a.place, b.place) }) {
		s.flush(true)
	}
}

// flush writes the held lines. Unless all is set, it keeps those whose entry may begin in records
// that are yet to come.
func (s *sorter) flush(all bool) {
	slices.SortFunc(s.lines, func(a, b heldLine) int {
		return cmp.Or(cmp.Compare(a.source.ID(), b.source.ID()), cmp.Compare(a.number, b.number))
	})
	backwards, tieOrder := s.direction()
	slices.SortFunc(s.lines, func(a, b heldLine) int {
		return cmp.Or(cmp.Compare(a.source.ID(), b.source.ID()), cmp.Compare(a.place, b.place), tieOrder*cmp.Compare(a.number, b.number))
	})
	kept, keeping := 0, false
	s.size = 0
	var previous heldLine
	for i, line := range s.lines {
		if i == 0 || line.source.ID() != previous.source.ID() {
			keeping = backwards && !all
		} else if line.place != previous.place && !previous.partial && opensEntry(line.text) {
			keeping = false
		}
		previous = line
		if size := s.size + len(line.text) + lineOverhead; keeping && size <= s.capacity()/2 {
			s.lines[kept], s.size = line, size
			kept++
		} else {
			s.write(&line)
		}
	}
	clear(s.lines[kept:])
	s.lines = s.lines[:kept]
}

// direction tells whether the input runs backwards in time, and gives 1 or -1 for the order of
// lines that have the same time. The lines must be grouped by source, in the order of the input.
func (s *sorter) direction() (backwards bool, tieOrder int) {
	for i := 1; i < len(s.lines); i++ {
		switch a, b := &s.lines[i-1], &s.lines[i]; {
		case a.source.ID() != b.source.ID():
		case a.place < b.place:
			s.rises++
		case a.place > b.place:
			s.falls++
		// A trace begins with a function, and ends with a file.
		case record.IsFrame(b.text) && !bytes.Contains(b.text, []byte(".go:")) && opensEntry(a.text):
			s.traces++
		case record.IsFrame(a.text) && !bytes.Contains(a.text, []byte(".go:")) && opensEntry(b.text):
			s.traces--
		}
	}
	backwards = s.falls > s.rises || s.falls == s.rises && s.newestFirst
	if s.traces < 0 || s.traces == 0 && backwards {
		return backwards, -1
	}
	return backwards, 1
}

func opensEntry(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`{"`)) || logline.OpensEntry(text)
}

func (s *sorter) write(line *heldLine) {
	switch {
	case line.piece:
		s.out.WritePiece(record.Piece{Text: line.text, Time: line.at, Stderr: line.stderr, Partial: line.partial}, line.source)
	case !s.openEnvelope(line):
		s.out.WriteRaw(line.text, line.source, line.at)
	}
}

func (s *sorter) openEnvelope(line *heldLine) bool {
	if !bytes.HasPrefix(line.text, []byte("{")) {
		return false
	}
	if s.envelopes == nil {
		s.envelopes = new(shipper.Reader)
		s.envelopes.Reset(s.out)
	}
	if _, result := s.envelopes.Scan(line.text); result != jsonscan.Complete || !s.envelopes.IsEnvelope() {
		return false
	}
	origin := s.out.Origin
	s.out.Origin = line.source
	s.envelopes.OpenAt(line.at)
	s.out.Origin = origin
	return true
}
