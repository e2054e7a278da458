package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxTallies bounds what is remembered of one operator's signs.
const maxTallies = 32

// signTally counts the signs of one kind that came with no long gap.
type signTally struct {
	Sign model.Sign `cbor:"Sign,omitempty"`
	// Subject is the source or the wording that the signs share, if they must share one.
	Subject    uint64     `cbor:"Subject,omitempty"`
	First      model.Time `cbor:"First"`
	BeforeLast model.Time `cbor:"BeforeLast,omitempty"`
	Last       model.Time `cbor:"Last"`
	Count      int64      `cbor:"Count"`
	// Error is the latest, where it may explain a later sign.
	Error string `cbor:"Error,omitempty"`
	// Reported tells that an incident has counted them.
	Reported bool `cbor:"Reported,omitempty"`
}

func (t *signTally) lasted() time.Duration { return t.Last.Sub(t.First) }

type signTallies []*signTally

func (s signTallies) find(sign model.Sign, subject uint64) *signTally {
	for _, tally := range s {
		if tally.Sign == sign && tally.Subject == subject {
			return tally
		}
	}
	return nil
}

func (s *signTallies) forget(sign model.Sign, subject uint64) {
	*s = slices.DeleteFunc(*s, func(tally *signTally) bool { return tally.Sign == sign && tally.Subject == subject })
}

// count adds a line to its tally, which starts afresh after a longer gap than within.
func (s *signTallies) count(sign model.Sign, subject uint64, line *model.Observation, within time.Duration) *signTally {
	tally := s.find(sign, subject)
	if tally == nil {
		if len(*s) == maxTallies {
			// Each repeat buys a tally time, so that errors which never repeat push out only each other.
			worth := func(t *signTally) model.Time { return t.Last.Add(time.Duration(min(t.Count, 5)) * time.Minute) }
			least := slices.MinFunc(*s, func(a, b *signTally) int { return cmp.Compare(worth(a), worth(b)) })
			s.forget(least.Sign, least.Subject)
		}
		tally = &signTally{}
		*s = append(*s, tally)
	}
	if tally.Count == 0 || line.Time.Sub(tally.Last) > within {
		*tally = signTally{Sign: sign, Subject: subject, First: line.Time}
	}
	tally.BeforeLast, tally.Last, tally.Count = tally.Last, line.Time, tally.Count+1
	return tally
}

// note remembers a source's latest sign of a kind.
func (s *signTallies) note(sign model.Sign, line *model.Observation) {
	s.count(sign, uint64(line.Source.ID()), line, 0).Error = line.Detail.Error
}
