package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxStreams is how many of a controller's pods are told apart at once.
const maxStreams = 4

// lane is what one controller has done to one object.
type lane struct {
	Actor actor `cbor:"Actor"`
	// Workload began the latest pass.
	Workload model.Workload `cbor:"Workload"`
	// Counts holds all but the passes that Streams have proved without ids.
	Counts model.Counts `cbor:"Counts"`
	// Streams has the one that began the latest pass last.
	Streams   []*stream    `cbor:"Streams"`
	Recent    recentPasses `cbor:"Recent"`
	Allowance allowance    `cbor:"Allowance"`
	// Logged counts the conflicts that its log told of, whether or not the audit log did first.
	Logged int64 `cbor:"Logged,omitempty"`
	// Images are the latest that passes ran in.
	Images []model.ImageRun `cbor:"Images,omitempty"`
	Record record           `cbor:"Record"`
	// LastSource began the latest pass.
	LastSource model.ID `cbor:"LastSource"`

	thresholds *Thresholds
	ignored    bool
}

// stream is one source's part of a lane. A source runs one pass at a time for an object.
type stream struct {
	Source  model.ID `cbor:"Source"`
	HasIDs  bool     `cbor:"HasIDs"`
	Tallies tallies  `cbor:"Tallies,omitempty"`
	Current pass     `cbor:"Current"`
	// Began tells that the source has begun a pass before the current one.
	Began bool `cbor:"Began"`
}

func (l *lane) stream(source model.ID) *stream {
	for i := len(l.Streams) - 1; i >= 0; i-- {
		if l.Streams[i].Source == source {
			return l.Streams[i]
		}
	}
	if len(l.Streams) >= maxStreams {
		l.Counts.Reconciles += l.Streams[0].Tallies.passes()
		l.Streams = slices.Delete(l.Streams, 0, 1)
	}
	added := &stream{Source: source}
	l.Streams = append(l.Streams, added)
	return added
}

// takeTurn notes that source began a pass, and reports whether it had yielded to another
// pod before. A rolling restart hands over once; replicas with no leader keep taking turns.
func (l *lane) takeTurn(source model.ID) bool {
	if l.LastSource == source {
		return false
	}
	s := l.stream(source)
	returned := s.Began
	s.Began, l.LastSource = true, source
	l.Streams = append(slices.DeleteFunc(l.Streams, func(other *stream) bool { return other == s }), s)
	return returned
}

func (l *lane) counts() model.Counts {
	counts := l.Counts
	for _, s := range l.Streams {
		counts.Reconciles += s.Tallies.passes()
	}
	counts.Failures = min(counts.Failures, counts.Reconciles)
	return counts
}
