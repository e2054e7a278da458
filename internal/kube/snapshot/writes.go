package snapshot

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// keptChanges is how many pairs of writer and field one list counts.
	keptChanges = 8
	// A writer is named before Kubernetes' own controllers if it made one write in leastShare.
	// They answer each change to a workload with several writes to its status.
	leastShare = 20
	// minRun is how many writes make a run worth reporting.
	minRun = 5
)

// writeTally counts an object's writes, and which writer changes which field.
type writeTally struct {
	since model.Time
	count int64
	// The lists are apart so that a rollout's many status fields do not crowd out its cause.
	byKubernetes, byOthers changeCounts
	run                    model.Churn
}

type changeCount struct {
	writer, field string
	// latest is the number of the latest write that had this change.
	count, latest int64
}

type changeCounts []changeCount

// byCount puts the shorter field last where two changed equally often.
func byCount(a, b changeCount) int {
	return cmp.Or(cmp.Compare(a.count, b.count), cmp.Compare(len(b.field), len(a.field)))
}

// most returns the commonest of the wanted changes, or the zero value.
func (cs changeCounts) most(wanted func(changeCount) bool) (most changeCount) {
	for _, c := range cs {
		if wanted(c) && byCount(c, most) > 0 {
			most = c
		}
	}
	return most
}

// addChange lets a new pair replace the rarest, so that one which is in every write stays.
func (w *writeTally) addChange(writer, field string) {
	list := &w.byOthers
	if kube.IsComponent(model.Writer{Agent: writer}) {
		list = &w.byKubernetes
	}
	changes, first := *list, changeCount{writer, field, 1, w.count}
	switch at := slices.IndexFunc(changes, func(c changeCount) bool { return c.writer == writer && c.field == field }); {
	case at >= 0:
		changes[at].count, changes[at].latest = changes[at].count+1, w.count
	case len(changes) < keptChanges:
		*list = append(*list, first)
	default:
		changes[slices.Index(changes, slices.MinFunc(changes, byCount))] = first
	}
}

// seenAt dates the version that was just counted.
func (w *writeTally) seenAt(now model.Time) {
	w.since = cmp.Or(w.since, now)
	change := w.byOthers.most(func(c changeCount) bool { return c.latest == w.count })
	if change.count == 0 {
		return
	}
	if w.run.Count == 0 || now.Sub(w.run.Last) >= rewritePause {
		w.run = model.Churn{First: now}
	}
	w.run.Count, w.run.Last, w.run.Field, w.run.Managers = w.run.Count+1, now, change.field, []string{change.writer}
}

// summary is nil until a write has been seen.
func (w *writeTally) summary() *model.Writes {
	if w.count == 0 {
		return nil
	}
	all := slices.Concat(w.byOthers, w.byKubernetes)
	most := w.byOthers.most(func(c changeCount) bool { return c.count > 1 && c.count*leastShare >= w.count })
	if most.count == 0 {
		most = all.most(func(changeCount) bool { return true })
	}
	other := all.most(func(c changeCount) bool {
		return c.field == most.field && c.writer != most.writer && c.count > 1 && 2*c.count >= most.count
	})
	writes := &model.Writes{Count: w.count, Since: w.since, Writer: most.writer, OtherWriter: other.writer, Field: most.field}
	if run := w.run; run.Count >= minRun {
		run.Managers = slices.Clone(run.Managers)
		writes.Run = &run
	}
	return writes
}
