package detect_test

import (
	"fmt"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestTheMostWrittenObjectsAreRanked(t *testing.T) {
	var lines []byte
	for n := range int64(12) {
		for _, count := range []int64{10 * n, n} { // The highest count stands, in any order.
			lines = append(append(lines, snapshot.Record{
				Type: model.Type{Kind: "Tree"}, Key: model.Key{Namespace: model.Stated("north"), Name: fmt.Sprint("tree-", n)}, Taken: logtest.At(minute),
				Snapshot: model.Snapshot{Writes: &model.Writes{Count: count, Since: logtest.At(0), Writer: "grafter", Field: "status.seen"}},
			}.Line()...), '\n')
		}
	}
	rows := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, lines)}, rules.Defaults(), logtest.At(2*minute)).MostWritten
	if len(rows) != 10 || rows[0].Object.Name != "tree-11" || rows[0].Writes != 110 || rows[0].PerMinute != 55 || rows[0].Field != "status.seen" || rows[9].Writes != 20 {
		t.Errorf("got %+v", rows)
	}
}
