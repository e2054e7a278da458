package history

import (
	"context"
	"errors"
)

// ErrSlow tells that a name needs a long replay, and should be evaluated where it holds up no other.
// Nothing of it has gone to the [Store] or to the [Changes].
var ErrSlow = errors.New("the name needs a long replay")

// A brief Evaluator reads at most this many stored observations again, for one name and in all.
// Each row counts as rowCost more.
const (
	rereadsOfName, rereadsInAll = 20_000, 400_000
	rowCost                     = 100
)

// rereads counts what an Evaluator has read beyond its keys' own heads.
type rereads struct {
	ofName, inAll int
	// held are the name's sealed segments, until it is sure not to be slow.
	held []heldSegment
}

type heldSegment struct {
	of      *History
	segment *Segment
}

func (r *rereads) nextName() { r.ofName, r.held = 0, nil }

// spend counts a row that has been read.
func (e *Evaluator) spend(observations int) error {
	r := &e.rereads
	r.ofName, r.inAll = r.ofName+observations+rowCost, r.inAll+observations+rowCost
	if e.Brief && (r.ofName > rereadsOfName || r.inAll > rereadsInAll) {
		return ErrSlow
	}
	return nil
}

func (e *Evaluator) putSegment(ctx context.Context, h *History, segment *Segment) error {
	if segment.trimText(); !e.Brief {
		return e.Store.PutSegment(ctx, h, segment)
	}
	e.rereads.held = append(e.rereads.held, heldSegment{h, segment})
	return nil
}

func (e *Evaluator) putHeldSegments(ctx context.Context) error {
	for _, held := range e.rereads.held {
		if err := e.Store.PutSegment(ctx, held.of, held.segment); err != nil {
			return err
		}
	}
	return nil
}
