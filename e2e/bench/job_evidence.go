package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Probes come at random times, because regular ones could keep step with the server's sweeps.
const (
	loadedProbes = 21
	quietProbes  = 7
	quietGap     = 3 * time.Second // The longest pause before a probe.
)

func (b *bench) evidenceUnderLoad(ctx context.Context, c *corpus) (sample, error) {
	s, err := newSender(c)
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	delays := make([]time.Duration, loadedProbes)
	err = b.withLoopwatch(ctx, func(d daemon) error {
		group, loaded := errgroup.WithContext(ctx)
		group.Go(func() error { return s.send(loaded, d.url+logsPath) })
		for i := range delays {
			c.truth.add(probed(i), counts{passes: 1})
			group.Go(func() (err error) {
				delays[i], err = d.probe(loaded, i, rand.N(c.over))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		items, err := d.countedObjects(ctx, c)
		if err != nil {
			return err
		}
		return c.truth.checkItems(items)
	})
	return sample{delays: delays}, err
}

func (b *bench) evidenceWhenQuiet(ctx context.Context, _ *corpus) (sample, error) {
	delays := make([]time.Duration, quietProbes)
	err := b.withLoopwatch(ctx, func(d daemon) (err error) {
		for i := 0; i < len(delays) && err == nil; i++ {
			delays[i], err = d.probe(ctx, i, rand.N(quietGap))
		}
		return err
	})
	return sample{delays: delays}, err
}

func probed(n int) object {
	return object{&operator{kind: "Flare"}, "port-0", fmt.Sprintf("probe-%d", n)}
}

// probe logs a panic after a pause, in the load's own cluster, and waits for its incident.
func (d daemon) probe(ctx context.Context, n int, after time.Duration) (time.Duration, error) {
	if err := pause(ctx, after); err != nil {
		return 0, err
	}
	start, o := time.Now(), probed(n)
	line := fmt.Sprintf(`{"level":"error","ts":%q,"msg":"Observed a panic",%s,"panic":"assignment to entry in nil map","stacktrace":%q}`+"\n",
		start.UTC().Format(time.RFC3339), o.fields(fmt.Sprintf("%08d-0000-4000-a000-000000000000", n)), stack)
	if _, err := call(ctx, http.MethodPost, d.url+logsPath, strings.NewReader(line)); err != nil {
		return 0, err
	}
	err := poll(ctx, pollInterval, func() (bool, error) {
		incidents, err := d.list(ctx, "incidents?cluster=bench&namespace="+o.namespace+"&name="+o.name)
		return len(incidents.Items) > 0, err
	})
	return time.Since(start), err
}
