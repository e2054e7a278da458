package server

import (
	"context"
	"time"
)

const (
	backlogInterval = 5 * time.Second
	maxBacklog      = 5 * time.Minute
)

// monitorBacklog reports whether the worker is far behind, until ctx ends. It needs two late checks
// in a row, because after an outage even a small inbox is old.
func monitorBacklog(ctx context.Context, lag func(context.Context) (time.Duration, error), tell func(behind bool)) {
	wasLate := false
	for ticks := time.Tick(backlogInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// If Postgres is unreachable, requests should get the 503 from storing them, not a 429.
		waited, err := lag(ctx)
		late := err == nil && waited > maxBacklog
		tell(late && wasLate)
		wasLate = late
	}
}

func (s *Server) inboxLag(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	alerts, err := s.store.AlertData(ctx, 0, 0)
	return alerts.InboxLag, err
}
