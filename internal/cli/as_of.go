package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli/spill"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// parseAsOf reads the value of --as-of. It gives zero if the flag is not set.
func parseAsOf(text string) (model.Time, error) {
	switch text {
	case "":
		return 0, nil
	case "now":
		return model.At(time.Now()), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || at.Year() < 2000 || at.Year() > 2200 {
		return 0, errors.New(`--as-of: want "now" or a time such as 2026-03-02T10:00:00Z`)
	}
	return model.At(at), nil
}

// dateSnapshots dates the snapshots to --as-of, else to the last line, else to now. It returns the
// time to evaluate at, which is never before the last line, so that --as-of hides no later fault.
func dateSnapshots(evidence *detect.Evidence, asOf model.Time) model.Time {
	lastLine := evidence.LastLineTime()
	taken := cmp.Or(asOf, lastLine)
	if taken == 0 && evidence.HasUndatedSnapshots() {
		taken = model.At(time.Now())
	}
	evidence.SnapshotTime = taken + 1 // After a line of the same instant.
	return max(taken, lastLine)
}

// snapshotDater is a sink that dates snapshots as [dateSnapshots] does, on their way to a server.
type snapshotDater struct {
	intake.Sink
	// taken returns zero to leave them to be dated when they arrive.
	taken func() model.Time
}

// datingSnapshots reads the files a second time to find their last line, but only once it meets a
// snapshot. It skips streams, which cannot be read twice.
func (c *command) datingSnapshots(ctx context.Context, files []file, options parse.Options, sink intake.Sink) snapshotDater {
	return snapshotDater{sink, sync.OnceValue(func() model.Time {
		if c.asOf != 0 {
			return c.asOf
		}
		var last model.Time
		for _, f := range files {
			if !f.stream {
				last = max(last, c.lastLineOf(ctx, f, options))
			}
		}
		return last
	})}
}

func (c *command) lastLineOf(ctx context.Context, f file, options parse.Options) model.Time {
	store := spill.New(spill.DefaultLimits())
	defer store.Close()
	c.parseAll(ctx, store, []file{f}, options) // Errors are reported when the file is sent.
	if err := store.Err(); err != nil {
		c.say("snapshots are dated without %s, unless --as-of is set: %v", f, err)
		return 0
	}
	return store.Evidence().LastLineTime()
}

func (d snapshotDater) Record(record *intake.Record) {
	if snapshot.IsLine(record.Text) && d.taken().Dated() {
		if object, err := snapshot.ReadLine(record.Text); err == nil && object.Taken == 0 {
			dated := *record
			object.Taken = d.taken() + 1
			dated.Text, record = object.Line(), &dated
		}
	}
	d.Sink.Record(record)
}
