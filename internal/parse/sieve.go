package parse

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// observationSize is about what an observation takes in memory, without its text.
	observationSize = 160
	// sieveMemory is after how many records a Sieve forgets the observations that it has made.
	sieveMemory = 1024
)

// Sieve tells the records that say something about an object or an operator from those that are
// only counted. It is not safe for concurrent use.
type Sieve struct {
	parser *Parser
	sifted int
}

// NewSieve returns a Sieve that reads records as a [Parser] with these options does.
func NewSieve(options Options) *Sieve { return &Sieve{parser: New(options)} }

// Sift estimates the bytes of memory that a parser would keep for a record. If that is zero, the
// record can be left out: it is then added to omitted, whose [OmittedLine] stands in for it.
func (s *Sieve) Sift(record *intake.Record, omitted *model.Reading) (size int) {
	p := s.parser
	if s.sifted++; s.sifted%sieveMemory == 0 {
		p.batch = entrySet{byKey: map[string]*keyEntry{}}
	}
	stream := p.streamOf(record.Source)
	// A call site takes two lines of a trace, and the first of them is not counted as used.
	seeksSite := len(stream.awaitingSite) > 0
	stream.Reading, p.signs, p.batch.latest = model.Reading{}, 0, nil
	p.Record(record)
	seeksSite = seeksSite && len(stream.awaitingSite) > 0

	// What the line shows of its program is added in any case, since repeating it changes nothing.
	omitted.Conduct.Add(model.Conduct{IsOperator: stream.Conduct.IsOperator, LogsOutcomes: stream.Conduct.LogsOutcomes})
	if stream.Used == 0 && p.signs == 0 && !seeksSite && len(stream.Conduct.Milestones) == 0 && !IsOwnLine(record.Text) {
		omitted.Add(stream.Reading)
		return 0
	}
	if entry := p.batch.latest; entry != nil && len(entry.Observations) > 0 {
		// The line is held as evidence, and again as a detail.
		return observationSize + 2*len(entry.Observations[len(entry.Observations)-1].Text)
	}
	return observationSize
}
