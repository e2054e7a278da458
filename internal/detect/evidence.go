package detect

import "github.com/loopwatch/loopwatch/internal/model"

// Piece is some of one key's observations, wherever they are kept. It may be read many times, and
// by several goroutines at once.
type Piece interface {
	AppendTo(dst []model.Observation) []model.Observation
}

type inMemory []model.Observation

func (p inMemory) AppendTo(dst []model.Observation) []model.Observation { return append(dst, p...) }

// Evidence is all that some files told. Only a few pieces are in use at a time, so it may be
// larger than memory.
type Evidence struct {
	Sources []*model.SourceStats
	// Pieces may overlap in time, and repeat each other.
	Pieces map[model.Key][]Piece
	// SnapshotTime is given to what came from the cluster with no time of its own.
	SnapshotTime model.Time
}

// EvidenceOf returns the evidence of batches, and leaves them as they are.
func EvidenceOf(batches ...model.Batch) Evidence {
	e := Evidence{Pieces: map[model.Key][]Piece{}}
	for _, batch := range batches {
		e.Sources = append(e.Sources, batch.Sources...)
		for _, entry := range batch.Entries {
			e.Pieces[entry.Key] = append(e.Pieces[entry.Key], inMemory(entry.Observations))
		}
	}
	return e
}

// HasUndatedSnapshots reports whether anything would take the SnapshotTime.
func (e Evidence) HasUndatedSnapshots() bool {
	for o := range e.observations {
		if o.IsUndatedSnapshot() {
			return true
		}
	}
	return false
}

// observations yields them all, as they were parsed and in no order.
func (e Evidence) observations(yield func(*model.Observation) bool) {
	var read []model.Observation
	for _, pieces := range e.Pieces {
		for _, piece := range pieces {
			read = piece.AppendTo(read[:0])
			for i := range read {
				if !yield(&read[i]) {
					return
				}
			}
		}
	}
}
