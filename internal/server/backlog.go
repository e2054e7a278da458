package server

import (
	"context"
	"time"
)

const (
	backlogInterval = 5 * time.Second
	maxBacklog      = 5 * time.Minute
)

// watchBacklog tells whether judging is far behind, until ctx ends. That takes two looks
// in a row, because after an outage a small inbox is old too.
func watchBacklog(ctx context.Context, lag func(context.Context) (time.Duration, error), tell func(behind bool)) {
	wasLate := false
	for ticks := time.Tick(backlogInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// Without Postgres, the right answer is the 503 that storing will give.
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
