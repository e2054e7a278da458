package parse

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// stepInterval is how often the steps of one pass are observed: enough to show that
	// a long pass is still running.
	stepInterval = 10 * time.Second
	// lookBack is how many of a key's latest observations are searched for a pass.
	lookBack = 8
	// maxStepSignatures bounds the signatures whose steps are kept for one key in one batch.
	maxStepSignatures = 64
)

// folder gathers the observations of one batch per key.
type entrySet struct {
	entries []*model.Entry
	byKey   map[string]*keyEntry
	latest  *keyEntry
	key     []byte
}

// keyed is one key's entry, with what is needed to leave out repeats.
type keyEntry struct {
	model.Entry
	key string
	// room holds one pass, which is all that most keys have in a request.
	initial        [2]model.Observation
	stepSignatures []model.ID
}

// entry returns the entry for a valid name. A nil namespace is one that is not known.
func (f *entrySet) entry(namespace, name []byte) *keyEntry {
	f.key = append(append(append(append(f.key[:0], flag(namespace != nil)), namespace...), '/'), name...)
	// The lines of a pass come together.
	if f.latest != nil && f.latest.key == string(f.key) {
		return f.latest
	}
	entry := f.byKey[string(f.key)]
	if entry == nil {
		key := string(f.key)
		entry = &keyEntry{key: key}
		entry.Observations = entry.initial[:0]
		entry.Key = model.Key{
			Namespace: model.Part{Value: key[1 : 1+len(namespace)], Known: namespace != nil},
			Name:      key[2+len(namespace):],
		}
		f.byKey[key] = entry
		f.entries = append(f.entries, &entry.Entry)
	}
	f.latest = entry
	return entry
}

// repeats reports whether a step would add nothing to the entry, and if not, notes it.
func (k *keyEntry) repeats(step *model.Observation) bool {
	if step.Pass == 0 {
		if len(k.stepSignatures) >= maxStepSignatures || slices.Contains(k.stepSignatures, step.Signature.ID()) {
			return true
		}
		k.stepSignatures = append(k.stepSignatures, step.Signature.ID())
		return false
	}
	for i := len(k.Observations) - 1; i >= max(0, len(k.Observations)-lookBack); i-- {
		seen := &k.Observations[i]
		if seen.Pass == step.Pass && seen.Signature.Action != model.ActionConflict && step.Time.Sub(seen.Time).Abs() <= stepInterval {
			return true
		}
	}
	return false
}
