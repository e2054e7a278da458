package intake

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// generationSize is how many distinct records a Ranker is sure to remember. That is enough because
// identical records have the same time, and so are close together.
const generationSize = 1 << 15

// Ranker numbers identical records, so that a line which was logged twice counts twice and a line
// which was sent twice counts once. To bound its memory, it may forget a record after
// generationSize others. The zero value is ready to use.
type Ranker struct {
	current, previous map[uint64]int
}

// Rank counts the record and returns its place, from 1, among those with the same
// source, time and text.
func (r *Ranker) Rank(record *Record) int { return r.count(fingerprint(record)) }

// Identify returns the hash that identifies a line, which is never zero. It counts the record
// unless the record states its rank. The hash is stored, so it must not change.
func (r *Ranker) Identify(record *Record) uint64 {
	sum, rank := fingerprint(record), record.Rank
	if rank == 0 {
		rank = r.count(sum)
	}
	var parts [16]byte
	binary.LittleEndian.PutUint64(parts[0:], sum)
	binary.LittleEndian.PutUint64(parts[8:], uint64(rank))
	return max(xxhash.Sum64(parts[:]), 1)
}

// Reset forgets every record and keeps the memory.
func (r *Ranker) Reset() {
	clear(r.current)
	clear(r.previous)
}

func (r *Ranker) count(sum uint64) int {
	rank, seen := r.current[sum]
	if !seen {
		rank = r.previous[sum]
		if len(r.current) >= generationSize {
			r.current, r.previous = r.previous, r.current
			clear(r.current)
		}
		if r.current == nil {
			r.current = make(map[uint64]int)
		}
	}
	r.current[sum] = rank + 1
	return rank + 1
}

func fingerprint(record *Record) uint64 {
	var parts [24]byte
	if record.Source != nil {
		binary.LittleEndian.PutUint64(parts[0:], uint64(record.Source.ID()))
	}
	binary.LittleEndian.PutUint64(parts[8:], uint64(record.Time))
	binary.LittleEndian.PutUint64(parts[16:], xxhash.Sum64(record.Text))
	return xxhash.Sum64(parts[:])
}
