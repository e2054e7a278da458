package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const proofs = 9

// latency sends the log over a given time, and at regular intervals measures how soon an incident
// shows.
func (b *bench) latency(ctx context.Context, c *corpus, over time.Duration) (sample, error) {
	s, err := newSender(c)
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	delays := make([]time.Duration, proofs)
	err = b.withLoopwatch(ctx, func(d daemon) error {
		group, loaded := errgroup.WithContext(ctx)
		group.Go(func() error { return s.send(loaded, d.url+logsPath, over) })
		for i := range delays {
			group.Go(func() (err error) {
				if err = pause(loaded, over*time.Duration(i+1)/(proofs+1)); err == nil {
					delays[i], err = d.probe(loaded, i)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := d.awaitPasses(ctx, c.truth.passes()); err != nil {
			return err
		}
		return d.checkObjects(ctx, c.truth)
	})
	return sample{delays: delays}, err
}

// probe logs a panic and waits for its incident. It uses its own cluster, so it waits in the same
// queues but reads a short list.
func (d daemon) probe(ctx context.Context, n int) (time.Duration, error) {
	start, cluster := time.Now(), fmt.Sprintf("proof-%d", n)
	o := object{&operator{kind: "Flare"}, "port-0", cluster}
	line := fmt.Sprintf(`{"level":"error","ts":%q,"msg":"Observed a panic",%s,"panic":"assignment to entry in nil map","stacktrace":%q}`+"\n",
		start.UTC().Format(time.RFC3339), o.fields(fmt.Sprintf("%08d-0000-4000-a000-000000000000", n)), stack)
	if _, err := call(ctx, http.MethodPost, d.url+"/api/v1/logs?cluster="+cluster, strings.NewReader(line)); err != nil {
		return 0, err
	}
	err := poll(ctx, func() (bool, error) {
		incidents, err := d.list(ctx, "incidents?cluster="+cluster)
		return len(incidents.Items) > 0, err
	})
	return time.Since(start), err
}
