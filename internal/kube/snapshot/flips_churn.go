package snapshot

import (
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// A run of rewrites ends at a pause of rewritePause, and is reported from minRewrites on.
	rewritePause = 5 * time.Second
	minRewrites  = 10
	// Reverts are forgotten after revertPause, which is longer than GitOps tools' usual 10 minutes.
	revertPause = 15 * time.Minute
	minReverts  = 2

	keptValues = 4
	// absent stands for the value of a field that is not set.
	absent = 0
)

// fieldChurn follows one field that has changed lately.
type fieldChurn struct {
	path uint64
	name string
	// values are the hashes of its latest values, oldest first.
	values []uint64
	// manager made the latest change, at changed.
	manager           string
	changed           model.Time
	rewrites, reverts model.Churn
}

func (f *fieldChurn) change(value uint64, manager string, at model.Time) {
	if manager != f.manager || at.Sub(f.changed) >= rewritePause {
		f.rewrites = model.Churn{Field: f.name, Managers: []string{manager}, First: at}
	}
	f.rewrites.Count, f.rewrites.Last = f.rewrites.Count+1, at
	if slices.Contains(f.values, value) {
		if f.reverts.Count == 0 || at.Sub(f.reverts.Last) > revertPause {
			f.reverts = model.Churn{Field: f.name, Managers: []string{manager}, First: at}
		}
		if f.reverts.Count, f.reverts.Last = f.reverts.Count+1, at; manager != f.manager {
			f.reverts.Managers = []string{min(manager, f.manager), max(manager, f.manager)}
		}
	}
	f.values = append(f.values[max(0, len(f.values)-keptValues+1):], value)
	f.manager, f.changed = manager, at
}

// isFoughtOver reports whether the field's reverts tell of a fight. One controller rightly moves
// its own status, annotations and replicas back and forth.
func (f *fieldChurn) isFoughtOver() bool {
	ownToChange := strings.HasPrefix(f.name, "status") || strings.HasPrefix(f.name, "metadata") || f.name == "spec.replicas"
	return f.reverts.Count >= minReverts && (len(f.reverts.Managers) > 1 || !ownToChange)
}

// noteChange records that a field has a new value. It must run before h.leaves is replaced.
func (h *objectHistory) noteChange(path fieldPath, l leaf, writer *owner) {
	at := slices.IndexFunc(h.churn, func(f fieldChurn) bool { return f.path == l.path })
	if at < 0 {
		if len(h.churn) == maxFields {
			// Fields that changed once, as in a rollout, make room for one that may keep changing.
			h.churn = slices.DeleteFunc(h.churn, func(f fieldChurn) bool { return len(f.values) <= 2 && writer.time.Sub(f.changed) > singleManagerGrace })
		}
		if len(h.churn) == maxFields {
			return
		}
		before := uint64(absent)
		if was, known := findLeaf(h.leaves, l.path); known {
			before = h.leaves[was].value
		}
		at, h.churn = len(h.churn), append(h.churn, fieldChurn{path: l.path, name: path.String(), values: []uint64{before}})
	}
	h.churn[at].change(l.value, writer.name, writer.time)
}

// noteRemovals records the fields that a version no longer has. Its author may be nil, and is then
// taken to be the manager that set them.
func (h *objectHistory) noteRemovals(leaves []leaf, author *owner) {
	for i := range h.churn {
		f := &h.churn[i]
		if _, set := findLeaf(leaves, f.path); set || f.values[len(f.values)-1] == absent {
			continue
		}
		if author != nil {
			f.change(absent, author.name, author.time)
		} else {
			f.change(absent, f.manager, f.changed)
		}
	}
}

// mostChurn returns the longest current run of rewrites, and the field with the most reverts. Either may be nil.
func (h *objectHistory) mostChurn(now model.Time) (rewrites, reverts *model.Churn) {
	h.churn = slices.DeleteFunc(h.churn, func(f fieldChurn) bool { return now.Sub(f.changed) > revertPause })
	longer := func(best *model.Churn, other model.Churn) *model.Churn {
		if best != nil && (best.Count > other.Count || best.Count == other.Count && len(best.Field) <= len(other.Field)) {
			return best
		}
		other.Managers = slices.Clone(other.Managers)
		return &other
	}
	for _, f := range h.churn {
		if f.rewrites.Count >= minRewrites && now.Sub(f.changed) <= maxQuiet {
			rewrites = longer(rewrites, f.rewrites)
		}
		if f.isFoughtOver() {
			reverts = longer(reverts, f.reverts)
		}
	}
	return rewrites, reverts
}

// sanitiseChurn returns a churn that is safe to store, or nil if it names no manager.
func sanitiseChurn(churn *model.Churn) *model.Churn {
	if churn == nil || len(churn.Managers) == 0 {
		return nil
	}
	churn.Managers = first(churn.Managers, 2)
	sanitiseText(model.MaxName, &churn.Field, &churn.Managers[0], &churn.Managers[len(churn.Managers)-1])
	return churn
}
