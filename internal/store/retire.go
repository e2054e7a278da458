package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// Errors of retiring. Their text can be shown to the user.
var (
	ErrBadRetirement = errors.New("cannot retire")
	ErrStillSending  = errors.New("it is still sending: stop it first, and wait two minutes")
)

// RetireAfter is how long a cluster or a collector must be silent before it can be retired.
// Retiring one that still sends would end its alerts only for them to fire again.
const RetireAfter = 2 * time.Minute

// RetireCluster leaves a cluster out of the verdict and the alerts until it sends again. It deletes
// nothing.
func (s *Store) RetireCluster(ctx context.Context, cluster, reason, by string) error {
	reason = strings.TrimSpace(reason)
	if why := reasonError(reason, by); why != "" {
		return fmt.Errorf("%w: %s", ErrBadRetirement, why)
	}
	if err := model.CheckClusterName(cluster); err != nil {
		return fmt.Errorf("%w: cluster: %w", ErrBadRetirement, err)
	}
	return s.retire(ctx, "cluster "+cluster, `cluster = $1`, cluster, `
		INSERT INTO retired_clusters (cluster, reason, author, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		reason, by, int64(model.At(s.now())))
}

// RestoreCluster undoes [Store.RetireCluster].
func (s *Store) RestoreCluster(ctx context.Context, cluster string) error {
	if err := model.CheckClusterName(cluster); err != nil {
		return fmt.Errorf("%w: cluster: %w", ErrBadRetirement, err)
	}
	switch restored, err := s.change(ctx, `DELETE FROM retired_clusters WHERE cluster = $1 AND `+durably, cluster); {
	case err != nil:
		return fmt.Errorf("restore cluster %s: %w", cluster, err)
	case restored == 0:
		return fmt.Errorf("retired cluster %s: %w", cluster, query.ErrNotFound)
	}
	return nil
}

// RetireCollector stops expecting a collector's heartbeats, until it sends another. The collectors
// that it had replaced go with it, or they would be missed in its place.
func (s *Store) RetireCollector(ctx context.Context, source model.ID) error {
	return s.retire(ctx, "collector "+source.String(), `id = $1 AND heartbeat @> '{"collector": true}'`, int64(source), `
		UPDATE sources s SET heartbeat = NULL, heartbeat_at = 0 FROM sources gone
		WHERE gone.id = $1 AND s.cluster = gone.cluster AND s.heartbeat @> '{"collector": true}' AND (s.id = gone.id
			OR s.arrived < gone.arrived
			AND (s.heartbeat ->> 'at')::timestamptz < (gone.heartbeat ->> 'began')::timestamptz + interval '2 minutes')`)
}

// retire runs a statement if the sources that match a condition are silent. Both take key as $1.
// The lock keeps a worker from recording an arrival in between.
func (s *Store) retire(ctx context.Context, what, condition string, key any, statement string, args ...any) error {
	sent := false
	err := s.transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT `+idleTimeout+`, `+durably+`, `+lockTotals, totalsLock); err != nil {
			return err
		}
		var arrived *time.Time
		switch err := tx.QueryRow(ctx, `SELECT max(arrived) FROM sources WHERE `+condition, key).Scan(&arrived); {
		case err != nil:
			return err
		case arrived == nil:
			return query.ErrNotFound
		case s.now().Sub(*arrived) < RetireAfter:
			return ErrStillSending
		}
		_, err := tx.Exec(ctx, statement, append([]any{key}, args...)...)
		sent = err == nil
		return err
	})
	if err != nil && sent {
		err = unconfirmed(err)
	}
	if err != nil {
		return fmt.Errorf("cannot retire %s: %w", what, err)
	}
	return nil
}

// queueReturns makes retired clusters count again once they send.
func (t SourceTotals) queueReturns(batch *pgx.Batch) {
	batch.Queue(`DELETE FROM retired_clusters WHERE cluster = ANY ($1)`,
		column(slices.Collect(maps.Keys(t)), func(k SourceKey) string { return k.Cluster }))
}
