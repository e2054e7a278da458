package server

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/server/receive"
)

const (
	// softMemoryLimit keeps a replica with the default limits within 512 MB.
	softMemoryLimit = 400 << 20
	// ballastBytes spaces out garbage collections. The live heap is a few megabytes, so they would
	// otherwise run several times in each round.
	ballastBytes = 32 << 20
)

// limitMemory sets Go's soft limit, unless GOMEMLIMIT does. The caller keeps the ballast alive, and
// never touches it, so that it takes no real memory.
func limitMemory(limits receive.Limits) (ballast []byte) {
	if os.Getenv("GOMEMLIMIT") == "" {
		scale := max(1, float64(limits.Body)/float64(intake.DefaultLimits().Body), float64(limits.Requests)/receive.DefaultMaxRequests)
		debug.SetMemoryLimit(int64(scale * softMemoryLimit))
	}
	runtime.MemProfileRate = 0 // chi links the profiler, whose samples nothing reads.
	return make([]byte, ballastBytes)
}
