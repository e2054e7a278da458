// Package limit names the bounds on the detector's state, so that reaching one is counted.
//
// It has those at which the detector may lose something that it would have used. Lists that
// are meant as samples, such as an incident's raw lines, are not among them.
package limit

import "math/bits"

// Set is some of the limits.
type Set uint16

// The limits. docs/limits.md tells what each one means for the user.
const (
	Signatures Set = 1 << iota
	Namespaces
	Controllers
	Pods
	Phrases
	PassIDs
	Echoes
	Unpaired
	Writers
	Incidents
	// Replay and Round lose nothing. They move work to another transaction.
	Replay
	Round

	// All is every limit.
	All Set = 1<<iota - 1
)

// names are the values of the metric's label, in the order of the bits.
var names = [...]string{
	"signatures", "namespaces", "controllers", "pods", "phrases", "pass_ids", "echoes", "unpaired", "writers", "incidents",
	"replay", "round",
}

// Add notes that some limits were reached.
func (s *Set) Add(reached Set) { *s |= reached }

// Names returns the name of each limit in the set.
func (s Set) Names() []string {
	var in []string
	for ; s != 0; s &= s - 1 {
		in = append(in, names[bits.TrailingZeros16(uint16(s))])
	}
	return in
}

// Hits counts, by the name of a limit, how many keys reached it.
type Hits map[string]int64

// Count adds one key's limits.
func (h *Hits) Count(reached Set) {
	for _, name := range reached.Names() {
		if *h == nil {
			*h = Hits{}
		}
		(*h)[name]++
	}
}
