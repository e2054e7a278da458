package main

import (
	"context"
	"os"
	"time"
)

const (
	steadyRate      = 5000 // Lines a second.
	steadyBodyBytes = 160_000
	settleTime      = 5 * time.Second
)

func (b *bench) steadyJobs() []*job {
	return []*job{
		{
			table: steadyTable, name: "steady", title: "Server: loopwatch", against: "steady-victorialogs",
			input: b.steadyLog, run: thenRemoveLog(b.server),
		},
		{
			table: steadyTable, name: "steady-victorialogs", title: "Server: VictoriaLogs", needs: []string{"victoria-logs"},
			input: b.steadyLog, run: thenRemoveLog(b.victoriaLogs),
		},
		{table: evidenceTable, name: "evidence", title: "Under steady traffic", input: b.steadyLog, run: thenRemoveLog(b.evidenceUnderLoad)},
		{table: evidenceTable, name: "evidence-quiet", title: "On a quiet server", run: b.evidenceWhenQuiet},
	}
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
