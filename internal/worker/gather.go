package worker

import (
	"context"
	"runtime"
	"syscall"
	"time"
)

// A sweep costs by the keys that it touches, not by the lines. So while evidence pours in
// with no pause, the worker lets it pile up: for gatherFor, or for gatherAtPeak if taking
// it in keeps about half the cores busy, when a sweep would only hold up the senders.
const (
	pause                   = 40 * time.Millisecond
	gatherFor, gatherAtPeak = 400 * time.Millisecond, 3 * time.Second
	// With very many keys, twice the last sweep is the better measure.
	gatherAtMost = 15 * time.Second
	peakShare    = 0.45
)

func (w *Worker) gather(ctx context.Context, lastSweep time.Duration) {
	began, usedBefore := time.Now(), cpuTime()
	// A slow commit holds the senders up, and is not a pause.
	for sleep(ctx, pause, w.store.Appended()) || w.store.Appending() && ctx.Err() == nil {
		waited := time.Since(began)
		atPeak := (cpuTime() - usedBefore).Seconds() >= peakShare*float64(runtime.GOMAXPROCS(0))*waited.Seconds()
		if waited >= min(max(gatherAtPeak, 2*lastSweep), gatherAtMost) || waited >= gatherFor && !atPeak {
			return
		}
	}
}

// cpuTime is what this process has used, or zero if that is unknown.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
