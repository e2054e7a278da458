package snapshot

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// keptChanges is how many pairs of writer and field are counted in one object.
const keptChanges = 8

// writeTally counts an object's writes, and which writer changes which field.
type writeTally struct {
	since   model.Time
	count   int64
	changes []changeCount
}

type changeCount struct {
	writer, field string
	count         int64
}

// byCount puts the shorter field last where two changed equally often.
func byCount(a, b changeCount) int {
	return cmp.Or(cmp.Compare(a.count, b.count), cmp.Compare(len(b.field), len(a.field)))
}

// addChange lets a new pair replace the rarest, so that one which is in every write stays.
func (w *writeTally) addChange(writer, field string) {
	switch at := slices.IndexFunc(w.changes, func(c changeCount) bool { return c.writer == writer && c.field == field }); {
	case at >= 0:
		w.changes[at].count++
	case len(w.changes) < keptChanges:
		w.changes = append(w.changes, changeCount{writer, field, 1})
	default:
		w.changes[slices.Index(w.changes, slices.MinFunc(w.changes, byCount))] = changeCount{writer, field, 1}
	}
}

// summary is nil until a write has been seen.
func (w *writeTally) summary() *model.Writes {
	if w.count == 0 {
		return nil
	}
	writes := &model.Writes{Count: w.count, Since: w.since}
	if len(w.changes) > 0 {
		most := slices.MaxFunc(w.changes, byCount)
		writes.Writer, writes.Field = most.writer, most.field
	}
	return writes
}
