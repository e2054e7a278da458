package counting

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// passIDLife is how long after its last line a pass id still means the same pass.
	passIDLife = 15 * time.Minute
	// The latest keptPassIDs are remembered for that long, and older ones for passIDGrace. Lines with
	// whole-second times may be out of order by that much.
	keptPassIDs = 16
	passIDGrace = 2 * time.Second
	// maxPassIDs bounds a log with no times, where every id is as recent as any other.
	maxPassIDs = 4096
)

type passID struct {
	_      struct{} `cbor:",toarray"`
	ID     uint64
	Seen   model.Time
	Failed bool
}

// passIDs are the ids that a controller's next lines may repeat, oldest first.
type passIDs struct {
	Passes []passID `cbor:"Passes,omitempty"`

	// positions finds an id without a scan when there are many. An id is at
	// Passes[positions[id]-dropped], where dropped counts those removed from the front.
	positions map[uint64]int `cbor:"-"`
	dropped   int            `cbor:"-"`
}

// add reports whether the id is a new pass.
func (p *passIDs) add(id uint64, at model.Time, reached *limit.Set) bool {
	if known := p.find(id); known != nil {
		expired := at.Sub(known.Seen) > passIDLife
		known.Seen, known.Failed = at, known.Failed && !expired
		return expired
	}
	if len(p.Passes) >= maxPassIDs {
		reached.Add(limit.PassIDs)
	}
	for len(p.Passes) > 0 && p.forgetsOldest(at) {
		delete(p.positions, p.Passes[0].ID)
		p.Passes = p.Passes[1:]
		p.dropped++
	}
	if p.positions != nil {
		p.positions[id] = p.dropped + len(p.Passes)
	}
	if p.Passes == nil {
		p.Passes = make([]passID, 0, keptPassIDs)
	}
	p.Passes = append(p.Passes, passID{ID: id, Seen: at})
	return true
}

func (p *passIDs) forgetsOldest(at model.Time) bool {
	idle := at.Sub(p.Passes[0].Seen)
	return idle > passIDLife || len(p.Passes) >= keptPassIDs && idle > passIDGrace || len(p.Passes) >= maxPassIDs
}

// markFailed marks a pass as failed, and reports whether it was not marked before.
func (p *passIDs) markFailed(id uint64) bool {
	known := p.find(id)
	if known == nil || known.Failed {
		return false
	}
	known.Failed = true
	return true
}

// unmarkFailed undoes markFailed, and reports whether the pass was marked.
func (p *passIDs) unmarkFailed(id uint64) bool {
	known := p.find(id)
	if known == nil || !known.Failed {
		return false
	}
	known.Failed = false
	return true
}

func (p *passIDs) find(id uint64) *passID {
	if p.positions == nil && len(p.Passes) > 4*keptPassIDs {
		p.positions = make(map[uint64]int, len(p.Passes))
		for i, known := range p.Passes {
			p.positions[known.ID] = p.dropped + i
		}
	}
	if p.positions != nil {
		if position, found := p.positions[id]; found {
			return &p.Passes[position-p.dropped]
		}
		return nil
	}
	for i := len(p.Passes) - 1; i >= 0; i-- {
		if p.Passes[i].ID == id {
			return &p.Passes[i]
		}
	}
	return nil
}
