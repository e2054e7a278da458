package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// maxRewritten is how many of the latest bursts of writes are searched for a loop's child.
const maxRewritten = 1000

// Lookup answers the detector's questions about other keys, and caches the answers for one
// transaction. The detector's interface has no errors, so the caller must check [Lookup.Err].
type Lookup struct {
	tx pgx.Tx
	// unsaved holds what this transaction has read from the inbox and not yet saved.
	unsaved   SourceTotals
	lastLines map[string]map[model.ID]model.Time
	rewritten map[string][]model.ObjectSummary
	conducts  map[SourceKey]model.Conduct
	err       error
}

// NewLookup returns a Lookup that sees the stored sources and the unsaved ones.
func (t *ShardTx) NewLookup(unsaved SourceTotals) *Lookup {
	return &Lookup{tx: t.tx, unsaved: unsaved, lastLines: map[string]map[model.ID]model.Time{}, rewritten: map[string][]model.ObjectSummary{}}
}

// Err returns the first error that a query met.
func (l *Lookup) Err() error { return l.err }

// In returns the lookup for one cluster, whose queries run under ctx.
func (l *Lookup) In(ctx context.Context, cluster string) rules.ClusterLookup {
	return &clusterLookup{l, ctx, cluster}
}

type clusterLookup struct {
	*Lookup
	ctx     context.Context
	cluster string
}

// LastLine implements [rules.ClusterLookup].
func (l *clusterLookup) LastLine(workload model.Workload) model.Time {
	if l.lastLines[l.cluster] == nil && l.err == nil {
		l.lastLines[l.cluster] = l.readLastLines()
	}
	return max(l.lastLines[l.cluster][coverage.ID(l.cluster, workload)], l.unsaved[SourceKey{l.cluster, workload}].LastLine)
}

func (l *clusterLookup) readLastLines() map[model.ID]model.Time {
	rows, _ := l.tx.Query(l.ctx, `SELECT id, last_line FROM sources WHERE cluster = $1 AND (used > 0 OR is_operator)`, l.cluster)
	lastLines := map[model.ID]model.Time{}
	var id, last int64
	if _, err := pgx.ForEachRow(rows, []any{&id, &last}, func() error {
		lastLines[model.ID(id)] = model.Time(last)
		return nil
	}); err != nil {
		l.err = fmt.Errorf("read the sources' last lines: %w", err)
	}
	return lastLines
}

// Named implements [rules.ClusterLookup].
func (l *clusterLookup) Named(key model.Key) []model.ObjectSummary {
	return l.objects(`ledger = $1 AND trace IS NOT NULL`, int64(history.ID(l.cluster, key)))
}

// Rewritten implements [rules.ClusterLookup].
func (l *clusterLookup) Rewritten() []model.ObjectSummary {
	if _, known := l.rewritten[l.cluster]; !known {
		l.rewritten[l.cluster] = l.objects(`cluster = $1 AND rewritten ORDER BY last_seen DESC LIMIT $2`, l.cluster, maxRewritten)
	}
	return l.rewritten[l.cluster]
}

func (l *clusterLookup) objects(condition string, args ...any) []model.ObjectSummary {
	if l.err != nil {
		return nil
	}
	objects, err := query.ObjectsWhere(l.ctx, l.tx, condition, args...)
	if err != nil {
		l.err = fmt.Errorf("read neighbouring objects: %w", err)
	}
	return objects
}
