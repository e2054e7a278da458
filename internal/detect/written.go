package detect

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	maxMostWritten = 10
	// leastWatched keeps the few writes that set up a new object from passing for a high rate.
	// A shorter scan takes its own length instead.
	leastWatched = 10 * time.Second
)

// noteWrites keeps the highest count of each object's writes. One that was made anew, or watched
// twice, has several.
func (e *keyEvidence) noteWrites(o *model.Observation) {
	writes := writesIn(o)
	if writes == nil {
		return
	}
	if e.mostWrites == nil {
		e.mostWrites = map[model.Type]*model.Writes{}
	}
	if known := e.mostWrites[o.Signature.Type]; known == nil || cmp.Or(cmp.Compare(writes.Count, known.Count), cmp.Compare(writes.Since, known.Since)) > 0 {
		e.mostWrites[o.Signature.Type] = writes
	}
}

// mostWritten ranks the objects by the writes that a watch has counted.
func mostWritten(cluster string, keys []*keyEvidence, scan *model.Heartbeat, now model.Time) (rows []model.WrittenObject) {
	least := leastWatched
	if scan != nil {
		least = min(least, max(scan.At.Sub(scan.Began), time.Second))
	}
	for _, e := range keys {
		for of, writes := range e.mostWrites {
			rate := float64(writes.Count) / max(now.Sub(writes.Since), least).Minutes()
			rows = append(rows, model.WrittenObject{
				Object: model.Object{Cluster: cluster, Type: of, Key: e.key}, Writer: writes.Writer, OtherWriter: writes.OtherWriter,
				Field: writes.Field, Writes: writes.Count, PerMinute: math.Round(rate*10) / 10,
			})
		}
	}
	slices.SortFunc(rows, func(a, b model.WrittenObject) int {
		if a.Writes != b.Writes {
			return cmp.Compare(b.Writes, a.Writes)
		}
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group.Value, b.Object.Group.Value))
	})
	return rows[:min(len(rows), maxMostWritten)]
}

func writesIn(o *model.Observation) *model.Writes {
	if o.Detail == nil || o.Detail.Snapshot == nil {
		return nil
	}
	return o.Detail.Snapshot.Writes
}
