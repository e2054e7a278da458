package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/server/receive"
)

// Go's soft limit is usualMemory, and rises towards mostMemory only while the heap needs it to.
const (
	usualMemory, mostMemory = 200 << 20, 400 << 20
	memoryInterval          = 100 * time.Millisecond
)

// limitMemory tunes the garbage collector until ctx ends. The live heap is small and short-lived,
// so the heap may grow fourfold between collections, up to the soft limit. GOGC and GOMEMLIMIT
// override this.
func limitMemory(ctx context.Context, limits receive.Limits) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	scale := max(1, float64(limits.Body)/float64(intake.DefaultLimits().Body), float64(limits.Requests)/receive.DefaultMaxRequests)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		metrics.Read(live)
		debug.SetMemoryLimit(int64(min(max(usualMemory, 1.5*float64(live[0].Value.Uint64())), scale*mostMemory)))
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
