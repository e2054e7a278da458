package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// passIDLife is how long after its last line a pass id still means the same pass.
	passIDLife = 15 * time.Minute
	// Beyond keptPassIDs, an id is kept only while lines with whole-second times, whose
	// order may have been lost, can still refer to it.
	keptPassIDs = 16
	passIDGrace = 2 * time.Second
	// maxPassIDs bounds a log with no times, where every id is as recent as any other.
	maxPassIDs = 4096
)

type recentPass struct {
	_      struct{} `cbor:",toarray"`
	ID     uint64
	Seen   model.Time
	Failed bool
}

// recentPasses are the ids that a lane's next lines may repeat, oldest first.
type recentPasses struct {
	Passes []recentPass `cbor:"Passes,omitempty"`

	// numbers finds an id without a scan when there are many: Passes[0] has number dropped.
	numbers map[uint64]int
	dropped int
}

// add reports whether the id is a new pass.
func (r *recentPasses) add(id uint64, at model.Time) bool {
	if known := r.find(id); known != nil {
		expired := at.Sub(known.Seen) > passIDLife
		known.Seen, known.Failed = at, known.Failed && !expired
		return expired
	}
	for len(r.Passes) >= maxPassIDs || len(r.Passes) >= keptPassIDs && at.Sub(r.Passes[0].Seen) > passIDGrace {
		delete(r.numbers, r.Passes[0].ID)
		r.Passes = r.Passes[1:]
		r.dropped++
	}
	if r.numbers != nil {
		r.numbers[id] = r.dropped + len(r.Passes)
	}
	if r.Passes == nil {
		r.Passes = make([]recentPass, 0, keptPassIDs)
	}
	r.Passes = append(r.Passes, recentPass{ID: id, Seen: at})
	return true
}

// fail marks a pass as failed, and reports whether that is news.
func (r *recentPasses) fail(id uint64) bool {
	known := r.find(id)
	if known == nil || known.Failed {
		return false
	}
	known.Failed = true
	return true
}

func (r *recentPasses) find(id uint64) *recentPass {
	if r.numbers == nil && len(r.Passes) > 4*keptPassIDs {
		r.numbers = make(map[uint64]int, len(r.Passes))
		for i, known := range r.Passes {
			r.numbers[known.ID] = r.dropped + i
		}
	}
	if r.numbers != nil {
		if number, found := r.numbers[id]; found {
			return &r.Passes[number-r.dropped]
		}
		return nil
	}
	for i := len(r.Passes) - 1; i >= 0; i-- {
		if r.Passes[i].ID == id {
			return &r.Passes[i]
		}
	}
	return nil
}
