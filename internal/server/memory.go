package server

import (
	"os"
	"runtime/debug"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/server/receive"
)

// softMemoryLimit keeps a replica with the default limits within 512 MB.
const softMemoryLimit = 400 << 20

// limitMemory sets Go's soft limit, unless GOMEMLIMIT does.
func limitMemory(limits receive.Limits) {
	if os.Getenv("GOMEMLIMIT") == "" {
		scale := max(1, float64(limits.Body)/float64(intake.DefaultLimits().Body), float64(limits.Requests)/receive.DefaultMaxRequests)
		debug.SetMemoryLimit(int64(scale * softMemoryLimit))
	}
}
