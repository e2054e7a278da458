package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// The tests' Postgres runs without fsync, so these show the work and not the disk.

func BenchmarkAppend(b *testing.B) {
	r, batch := newFixture(b), logtest.Parse(b, logtest.Fleet(400, 1000).Body())
	b.ReportAllocs()
	for b.Loop() {
		must(b, r.Append(r.ctx, "bench", batch))
	}
}

// BenchmarkAppendAndEvaluate uses a new cluster each turn, so that no line is dropped as a repeat.
func BenchmarkAppendAndEvaluate(b *testing.B) {
	const passes = 1000
	r, batch := newFixture(b), logtest.Parse(b, logtest.Fleet(400, passes).Body())
	r.offset.Store(int64(time.Minute))
	var cluster string
	b.ReportAllocs()
	for turn := 0; b.Loop(); turn++ {
		cluster = fmt.Sprint("bench-", turn)
		must(b, r.Append(r.ctx, cluster, batch))
		must(b, r.Settle(r.ctx))
	}
	if got := r.counters(b, cluster).Reconciles; got != passes {
		b.Fatalf("counted %d passes, want %d", got, passes)
	}
}
