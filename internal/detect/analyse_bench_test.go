package detect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func BenchmarkAnalyse(b *testing.B) {
	const objects, passes = 500, 10_000
	batches, config := []model.Batch{logtest.Parse(b, logtest.Fleet(objects, passes).Body())}, rules.Defaults()
	b.ReportAllocs()
	for b.Loop() {
		if found := detect.Analyse("bench", batches, config); len(found.Objects) != objects {
			b.Fatalf("found %d objects, want %d", len(found.Objects), objects)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*passes), "ns/pass")
}

// BenchmarkFailures shows that a failed pass costs the same however many came before it.
func BenchmarkFailures(b *testing.B) {
	for _, passes := range []int{1000, 10_000} {
		log, config := &logtest.Log{}, rules.Defaults()
		pod, quince := log.Pod("pruner", 0), logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}
		for i := range passes {
			pod.Fail(time.Duration(i)*time.Second, quince, fmt.Sprintf("the well is dry after %d buckets", i))
		}
		batches := []model.Batch{logtest.Parse(b, log.Body())}
		b.Run(fmt.Sprint(passes), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				detect.Analyse("bench", batches, config)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*passes), "ns/pass")
		})
	}
}
