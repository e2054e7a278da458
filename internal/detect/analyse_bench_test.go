package detect_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func BenchmarkAnalyse(b *testing.B) {
	const objects, passes = 500, 10_000
	body, config := logtest.Fleet(objects, passes).Body(), rules.Defaults()
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer() // Analyse may reorder its input, so each turn gets its own.
		batches := []model.Batch{logtest.Parse(b, body)}
		b.StartTimer()
		if found := detect.Analyse("bench", batches, config); len(found.Objects) != objects {
			b.Fatalf("found %d objects, want %d", len(found.Objects), objects)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*passes), "ns/pass")
}
