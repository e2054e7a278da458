package history_test

import (
	"cmp"
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// memoryStore holds histories and segments encoded, as the database does.
type memoryStore struct {
	// keptSegments, if set, is how many of a history's latest segments are kept.
	keptSegments int
	// written counts the calls of PutSegment.
	written int

	histories map[model.ID][]byte
	segments  map[model.ID][]storedSegment
	reader    wire.Reader
	writer    wire.Writer
}

type storedSegment struct {
	until model.Time
	blob  []byte
}

func (s *memoryStore) save(changes history.Changes) {
	if s.histories == nil {
		s.histories = map[model.ID][]byte{}
	}
	for _, h := range changes.Histories {
		s.histories[h.ID()] = h.Encode(&s.writer)
	}
}

func (s *memoryStore) largestHistory() (size int) {
	for _, blob := range s.histories {
		size = max(size, len(blob))
	}
	return size
}

func (s *memoryStore) History(_ context.Context, id model.ID) (h *history.History, err error) {
	if blob, found := s.histories[id]; found {
		h, err = history.Decode(&s.reader, blob)
	}
	return h, err
}

func (s *memoryStore) SameName(ctx context.Context, name model.ID, visit func(*history.History) error) error {
	for id := range s.histories {
		h, err := s.History(ctx, id)
		if err == nil && h.NameID() == name {
			err = visit(h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *memoryStore) SegmentAt(_ context.Context, id model.ID, at model.Time) (segment *history.Segment, err error) {
	if i := slices.IndexFunc(s.segments[id], func(old storedSegment) bool { return old.until > at }); i >= 0 {
		segment, err = history.DecodeSegment(&s.reader, s.segments[id][i].blob)
	}
	return segment, err
}

func (s *memoryStore) PutSegment(_ context.Context, of *history.History, segment *history.Segment) error {
	id := of.ID()
	s.written++
	if s.segments == nil {
		s.segments = map[model.ID][]storedSegment{}
	}
	segments := slices.DeleteFunc(s.segments[id], func(old storedSegment) bool { return old.until == segment.Until })
	at, _ := slices.BinarySearchFunc(segments, segment.Until, func(old storedSegment, until model.Time) int { return cmp.Compare(old.until, until) })
	segments = slices.Insert(segments, at, storedSegment{segment.Until, segment.Encode(&s.writer)})
	if s.keptSegments > 0 {
		segments = segments[max(0, len(segments)-s.keptSegments):]
	}
	s.segments[id] = segments
	return nil
}
