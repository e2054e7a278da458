package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

func (b *bench) loadJobs() (jobs []*job) {
	for _, l := range b.loads() {
		run := func(ctx context.Context, _ *corpus) (s sample, err error) {
			err = b.withDatabase(ctx, func(d daemon, db database) (err error) {
				s, err = (&loadRun{l, d, db, newScript(b.shape.seed, l.untimed), b.dir}).run(ctx)
				return err
			})
			return s, err
		}
		jobs = append(jobs, &job{table: loadTable, name: l.name, title: l.title, against: l.against, run: run})
	}
	return jobs
}

// loadRun is one load on one server.
type loadRun struct {
	load
	server daemon
	db     database
	script *script
	dir    string
}

func (r *loadRun) run(ctx context.Context) (sample, error) {
	if err := r.store(ctx); err != nil {
		return sample{}, fmt.Errorf("before the clock started: %w", err)
	}
	var steps []func(context.Context) error
	for n := range max(1, r.steps) {
		step, err := r.prepare(r.over, func(s *script) { r.step(s, n) })
		if err != nil {
			return sample{}, err
		}
		steps = append(steps, step)
	}
	before, err := r.db.walBytes(ctx)
	if err != nil {
		return sample{}, err
	}
	s, err := r.server.measure(ctx, settleTime, func() (err error) {
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i](ctx)
		}
		return err
	})
	if err != nil {
		return s, err
	}
	after, err := r.db.walBytes(ctx)
	s.wal = after - before
	return s, errors.Join(err, r.check(ctx))
}

// store leaves the old data as it would be by now, so that its vacuum is not charged to the new lines.
func (r *loadRun) store(ctx context.Context) error {
	if r.stored == nil {
		return nil
	}
	send, err := r.prepare(0, r.stored)
	if err != nil {
		return err
	}
	if err := send(ctx); err != nil {
		return err
	}
	if err := pause(ctx, settleTime); err != nil {
		return err
	}
	_, err = r.db.Exec(ctx, "VACUUM ANALYZE")
	return err
}

// prepare writes lines to a file, and returns what sends them and waits until they are counted.
func (r *loadRun) prepare(over time.Duration, write func(*script)) (func(context.Context) error, error) {
	e := jsonLines()
	if r.untimed {
		e = bareLines()
	}
	if over > 0 {
		e.bodyBytes = 1
	}
	c, err := writeCorpus(r.dir, e, func(add func(record)) error {
		r.script.start, r.script.emit = time.Now(), add
		write(r.script)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.over, c.onDisk = over, true
	want := r.script.truth.passes()
	return func(ctx context.Context) error {
		defer os.Remove(c.path)
		s, err := newSender(c)
		if err != nil {
			return err
		}
		defer s.close()
		send := func() error { return s.send(ctx, r.server.url+logsPath) }
		if r.held {
			err = r.db.withShardsLocked(ctx, send)
		} else {
			err = send()
		}
		if err != nil {
			return err
		}
		return awaitPasses(ctx, r.db.passes, want, 4*pollInterval)
	}, nil
}

func (r *loadRun) check(ctx context.Context) error {
	for filter, want := range map[string]int{"": r.incidents, "&severity=warning,critical": r.harmful} {
		p, err := r.server.list(ctx, "incidents?cluster=bench&limit=1"+filter)
		if err != nil {
			return err
		}
		if p.Total != want {
			return fmt.Errorf("wrong answer: %d incidents%s, want %d", p.Total, filter, want)
		}
	}
	items, err := r.server.objects(ctx)
	if err != nil {
		return err
	}
	return r.script.truth.checkItems(items)
}
