package parse

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// stepInterval is the least time between two kept steps of one pass. Steps are kept only
	// to show that a long pass is still running.
	stepInterval = 10 * time.Second
	// lookBack is how many of a key's latest observations are searched for a pass.
	lookBack = 8
	// maxStepSignatures bounds the signatures whose steps are kept for one key in one batch.
	maxStepSignatures = 64
)

// entrySet groups the observations of one batch by object key.
type entrySet struct {
	entries []*model.Entry
	byKey   map[string]*keyEntry
	latest  *keyEntry
	key     []byte
	// gathered and held serve [Parser.Drain], which holds back what may yet get a call site.
	gathered int
	held     []*model.Entry
}

// keyEntry is one key's entry, with what is needed to leave out repeated steps.
type keyEntry struct {
	model.Entry
	key string
	// initial backs Observations at first. It holds one pass, which is all that most keys have
	// in a request.
	initial        [2]model.Observation
	stepSignatures []model.ID
	// size estimates the bytes of Observations, and drained recalls the last before them, latest first.
	size    int
	drained []sighting
}

// sighting is as much of an observation as tells whether a later step repeats it.
type sighting struct {
	signature *model.LineSignature
	pass      uint64
	time      model.Time
}

// entry returns the entry for a valid name. A nil namespace is one that is not known.
func (s *entrySet) entry(namespace, name []byte) *keyEntry {
	s.key = append(append(append(append(s.key[:0], flag(namespace != nil)), namespace...), '/'), name...)
	// Consecutive lines are usually about the same object.
	if s.latest != nil && s.latest.key == string(s.key) {
		return s.latest
	}
	entry := s.byKey[string(s.key)]
	if entry == nil {
		key := string(s.key)
		entry = &keyEntry{key: key}
		entry.Observations = entry.initial[:0]
		entry.Key = model.Key{
			Namespace: model.Part{Value: key[1 : 1+len(namespace)], Known: namespace != nil},
			Name:      key[2+len(namespace):],
		}
		s.byKey[key] = entry
		s.entries = append(s.entries, &entry.Entry)
	}
	s.latest = entry
	return entry
}

func (s *entrySet) add(entry *keyEntry, seen *model.Observation) {
	entry.Observations = append(entry.Observations, *seen)
	size := seen.Size()
	entry.size += size
	s.gathered += size
}

// latest yields the entry's last few observations, latest first.
func (k *keyEntry) latest(yield func(sighting) bool) {
	own := len(k.Observations)
	for back := range min(lookBack, own+len(k.drained)) {
		var seen sighting
		if back < own {
			o := &k.Observations[own-1-back]
			seen = sighting{o.Signature, o.Pass, o.Time}
		} else {
			seen = k.drained[back-own]
		}
		if !yield(seen) {
			return
		}
	}
}

// followsPass reports whether one of the latest observations shows a pass by an operator.
func (k *keyEntry) followsPass(operator string) bool {
	for seen := range k.latest {
		if seen.signature.ProvesPass() && seen.signature.Operator == operator {
			return true
		}
	}
	return false
}

// repeats reports whether a step would add nothing to the entry. Where passes are logged, only
// the signature of a step with no pass id matters, so it remembers each new one.
func (k *keyEntry) repeats(step *model.Observation) bool {
	if step.Pass == 0 {
		if !k.followsPass(step.Signature.Operator) {
			return false
		}
		if len(k.stepSignatures) >= maxStepSignatures || slices.Contains(k.stepSignatures, step.Signature.ID()) {
			return true
		}
		k.stepSignatures = append(k.stepSignatures, step.Signature.ID())
		return false
	}
	for seen := range k.latest {
		if seen.pass == step.Pass && seen.signature.Action != model.ActionConflict && step.Time.Sub(seen.time).Abs() <= stepInterval {
			return true
		}
	}
	return false
}
