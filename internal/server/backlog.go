package server

import (
	"context"
	"slices"
	"time"
)

const (
	backlogInterval = 5 * time.Second
	maxBacklog      = 5 * time.Minute
)

// monitorBacklog reports the clusters whose logs the worker is far behind with, until ctx ends. It
// needs two late checks in a row, because after an outage even a small inbox is old.
func monitorBacklog(ctx context.Context, look func(context.Context, time.Duration) ([]string, error), tell func(clusters []string)) {
	var wereLate []string
	for ticks := time.Tick(backlogInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		ctx, cancel := context.WithTimeout(ctx, backlogInterval)
		// If Postgres is unreachable, requests should get the 503 from storing them, not a 429.
		late, _ := look(ctx, maxBacklog)
		cancel()
		tell(slices.DeleteFunc(wereLate, func(cluster string) bool { return !slices.Contains(late, cluster) }))
		wereLate = late
	}
}
