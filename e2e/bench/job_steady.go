package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

const (
	steadyRate      = 5000 // Lines a second.
	steadyBodyBytes = 160_000
	agedBy          = 5 // Times the lines of a burst.
	settleTime      = 5 * time.Second
)

func (b *bench) steadyJobs() []*job {
	jobs := []*job{
		{
			table: steadyTable, name: "steady", title: "Server: loopwatch", against: "steady-victorialogs",
			input: b.steadyLog, run: thenRemoveLog(b.server),
		},
		{
			table: steadyTable, name: "steady-victorialogs", title: "Server: VictoriaLogs", needs: []string{"victoria-logs"},
			input: b.steadyLog, run: thenRemoveLog(b.victoriaLogs),
		},
		{
			table: steadyTable, name: "flushed", title: "Flushed each second: loopwatch", against: "flushed-victorialogs",
			input: b.flushedLog, run: thenRemoveLog(b.server),
		},
		{
			table: steadyTable, name: "flushed-victorialogs", title: "Flushed each second: VictoriaLogs", needs: []string{"victoria-logs"},
			input: b.flushedLog, run: thenRemoveLog(b.victoriaLogs),
		},
		{table: evidenceTable, name: "evidence", title: "Under steady traffic", input: b.steadyLog, run: thenRemoveLog(b.evidenceUnderLoad)},
		{table: evidenceTable, name: "evidence-quiet", title: "On a quiet server", run: b.evidenceWhenQuiet},
	}
	if b.scale > 1 {
		jobs = append(jobs, &job{
			table: steadyTable, name: "steady-aged", title: fmt.Sprintf("Server: loopwatch, with %d lines stored", agedBy*b.shape.lines),
			against: "steady-victorialogs", input: b.steadyLog, run: thenRemoveLog(b.agedServer),
		})
	}
	return jobs
}

// agedServer first stores the fleet's earlier log. Each object then has a checkpoint and a head to
// replay, as on a server that has run for days.
func (b *bench) agedServer(ctx context.Context, c *corpus) (s sample, err error) {
	past := b.shape
	past.lines, past.end = agedBy*past.lines, time.Now().Add(-time.Minute-time.Duration(c.lines)*time.Second/linesPerSecond)
	earlier, err := generateCorpus(b.dir, jsonLines(), past)
	if err != nil {
		return sample{}, err
	}
	defer os.Remove(earlier.path)
	earlier.onDisk = true
	for object, count := range earlier.truth {
		c.truth[object] = counts{c.truth[object].passes + count.passes, c.truth[object].conflicts + count.conflicts}
	}
	err = b.withLoopwatch(ctx, func(d daemon) error {
		if _, err := d.measureServer(ctx, earlier); err != nil {
			return err
		}
		if err := pause(ctx, time.Minute); err != nil { // For the vacuum and the rechecks that follow a burst.
			return err
		}
		s, err = d.measureServer(ctx, c)
		return err
	})
	return s, err
}

// steadyLog is written anew for each job, so that it ends now: an old log's incidents would not stay open.
func (b *bench) steadyLog() (*corpus, error) {
	s, e := b.shape, jsonLines()
	s.lines, s.end, e.bodyBytes = int(b.steady.Seconds()*steadyRate), time.Now(), steadyBodyBytes
	c, err := generateCorpus(b.dir, e, s)
	if err == nil {
		c.over = b.steady
	}
	return c, err
}

// flushedLog is the same traffic as one Fluent Bit sends it: a second's bodies at once, and then a pause.
func (b *bench) flushedLog() (*corpus, error) {
	c, err := b.steadyLog()
	if err == nil {
		c.flush = time.Second
	}
	return c, err
}

func thenRemoveLog(run runner) runner {
	return func(ctx context.Context, c *corpus) (sample, error) {
		defer os.Remove(c.path)
		return run(ctx, c)
	}
}

// pollInterval is long for a paced log, where CPU time is the result and a scrape would add to it.
func (c *corpus) pollInterval() time.Duration {
	if c.over > 0 {
		return time.Second
	}
	return pollInterval
}
