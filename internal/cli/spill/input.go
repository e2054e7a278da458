package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// Input is one file or stream.
type Input struct {
	store   *Store
	options parse.Options
	sources []*model.SourceStats
	pieces  map[model.Key][]detect.Piece
	// correctTimes applies what only the input's end could show.
	correctTimes func([]model.Observation)
}

// Parse keeps the observations of the records that read gives its sink, even if it then fails.
func (in *Input) Parse(read func(intake.Sink) error) (model.Outcomes, error) {
	s := &sink{Parser: parse.New(in.options), in: in}
	err := read(s)
	rest := s.Batch()
	for _, entry := range rest.Entries {
		s.keep(*entry)
	}
	in.sources, in.correctTimes = rest.Sources, s.TimeCorrection()
	return s.Outcomes(), err
}

// sink is a parser that hands over its observations as it goes.
type sink struct {
	*parse.Parser
	in     *Input
	writer wire.Writer
}

func (s *sink) Record(record *intake.Record) {
	s.Parser.Record(record)
	if limits := &s.in.store.limits; s.Gathered() >= limits.Gathered {
		for _, entry := range s.Drain(limits.PerKey) {
			s.keep(entry)
		}
	}
}

func (s *sink) keep(entry model.Entry) {
	in, observations := s.in, entry.Observations
	size := 0
	for i := range observations {
		size += observations[i].Size()
	}
	inMemory := in.store.keeps(size)
	// Pieces that overlap in time have to be read back together.
	byTime := func(a, b model.Observation) int { return cmp.Compare(a.Time, b.Time) }
	if len(observations) > in.store.limits.Piece && !slices.IsSortedFunc(observations, byTime) {
		slices.SortStableFunc(observations, byTime)
	}
	for part := range slices.Chunk(observations, in.store.limits.Piece) {
		var piece detect.Piece = &keptPiece{in, part}
		if !inMemory {
			s.writer.Begin()
			s.writer.Observations(part)
			blob := s.writer.Blob()
			piece = &writtenPiece{in, in.store.write(blob), len(blob)}
		}
		in.pieces[entry.Key] = append(in.pieces[entry.Key], piece)
	}
}

type keptPiece struct {
	in           *Input
	observations []model.Observation
}

func (p *keptPiece) AppendTo(dst []model.Observation) []model.Observation {
	all := append(dst, p.observations...) //nolint:gocritic // dst still tells where the new ones start.
	p.in.correctTimes(all[len(dst):])
	return all
}

type writtenPiece struct {
	in   *Input
	at   int64
	size int
}

// reader is pooled for the signatures and sources that it has already decoded.
type reader struct {
	wire.Reader
	blob []byte
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (p *writtenPiece) AppendTo(dst []model.Observation) []model.Observation {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.blob = slices.Grow(r.blob[:0], p.size)[:p.size]
	_, err := p.in.store.file.ReadAt(r.blob, p.at)
	r.Begin(r.blob)
	all := r.Observations(dst)
	if err = cmp.Or(err, r.Err()); err != nil {
		p.in.store.fail(err)
		return dst
	}
	p.in.correctTimes(all[len(dst):])
	return all
}
