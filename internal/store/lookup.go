package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// maxRewritten is how many of the latest bursts of writes are searched for a loop's child.
const maxRewritten = 1000

// maxStopped is how many faulty operators are searched for the one that an object waits on.
const maxStopped = 1000

// Lookup answers the detector's questions about other keys, and caches the answers for one
// transaction. The detector's interface has no errors, so the caller must check [Lookup.Err].
type Lookup struct {
	tx pgx.Tx
	// unsaved holds what this transaction has read from the inbox and not yet saved.
	unsaved   SourceTotals
	now       model.Time
	flows     map[string]map[model.ID]history.Flow
	rewritten map[string][]model.ObjectSummary
	conducts  map[SourceKey]model.Conduct
	faults    map[SourceKey]*rules.Fault
	stopped   map[string][]model.Workload
	err       error
}

// NewLookup returns a Lookup that sees the stored sources and the unsaved ones.
func (t *ShardTx) NewLookup(unsaved SourceTotals) *Lookup {
	return &Lookup{
		tx: t.tx, faults: map[SourceKey]*rules.Fault{}, stopped: map[string][]model.Workload{}, unsaved: unsaved, now: t.now,
		flows: map[string]map[model.ID]history.Flow{}, rewritten: map[string][]model.ObjectSummary{},
	}
}

// Err returns the first error that a query met.
func (l *Lookup) Err() error { return l.err }

// In returns the lookup for one cluster, and the flows of its sources. Their queries run under ctx.
func (l *Lookup) In(ctx context.Context, cluster string) (rules.ClusterLookup, func(model.Workload) history.Flow) {
	in := &clusterLookup{l, ctx, cluster}
	return in, in.flowOf
}

type clusterLookup struct {
	*Lookup
	ctx     context.Context
	cluster string
}

// LastLine implements [rules.ClusterLookup].
func (l *clusterLookup) LastLine(workload model.Workload) model.Time {
	return l.flowOf(workload).LastLine
}

// flowOf tells how a workload's lines have been arriving.
func (l *clusterLookup) flowOf(workload model.Workload) history.Flow {
	if l.flows[l.cluster] == nil && l.err == nil {
		l.flows[l.cluster] = l.readFlows()
	}
	return l.flows[l.cluster][coverage.ID(l.cluster, workload)].With(l.unsaved[SourceKey{l.cluster, workload}].LastLine, l.now)
}

func (l *clusterLookup) readFlows() map[model.ID]history.Flow {
	rows, _ := l.tx.Query(l.ctx, `SELECT id, last_line, advanced, flowing_since FROM sources WHERE cluster = $1 AND used > 0`, l.cluster)
	flows := map[model.ID]history.Flow{}
	var id model.ID
	var flow history.Flow
	if _, err := pgx.ForEachRow(rows, []any{&id, &flow.LastLine, &flow.Advanced, &flow.Since}, func() error {
		flows[id] = flow
		return nil
	}); err != nil {
		l.err = fmt.Errorf("read the sources' last lines: %w", err)
	}
	return flows
}

// Fault implements [rules.ClusterLookup].
func (l *clusterLookup) Fault(workload model.Workload) *rules.Fault {
	key := SourceKey{l.cluster, workload}
	if _, known := l.faults[key]; known || l.err != nil {
		return l.faults[key]
	}
	operator := identity.ObjectID(model.Object{Cluster: l.cluster, Type: model.Type{Kind: model.OperatorKind}, Key: workload.Key()})
	var fault rules.Fault
	var group, last int64
	err := l.tx.QueryRow(l.ctx, `
		SELECT p.family, coalesce(p.site, ''), p.cause, i.last_seen FROM incidents i JOIN problems p ON p.id = i.problem
		WHERE i.object = $1 AND p.cause = ANY ($2::text[]) ORDER BY i.last_seen DESC, i.id LIMIT 1`,
		int64(operator), column(rules.StoppingCauses, func(c model.Cause) string { return string(c) })).Scan(&group, &fault.Site, &fault.Cause, &last)
	switch l.faults[key] = nil; {
	case err == nil:
		fault.Group, fault.LastSeen, l.faults[key] = model.ID(group), model.Time(last), &fault
	case !errors.Is(err, pgx.ErrNoRows):
		l.err = fmt.Errorf("read an operator's faults: %w", err)
	}
	return l.faults[key]
}

// Stopped implements [rules.ClusterLookup].
func (l *clusterLookup) Stopped() []model.Workload {
	if _, known := l.stopped[l.cluster]; known || l.err != nil {
		return l.stopped[l.cluster]
	}
	rows, _ := l.tx.Query(l.ctx, `
		SELECT DISTINCT coalesce(namespace, ''), name FROM incidents
		WHERE cluster = $1 AND type = $2 AND current_severity > 0 AND cause = ANY ($3::text[]) ORDER BY 1, 2 LIMIT $4`,
		l.cluster, string(rules.TypeOperatorFault), column(rules.StoppingCauses, func(c model.Cause) string { return string(c) }), maxStopped)
	stopped, err := pgx.CollectRows(rows, pgx.RowToStructByPos[model.Workload])
	if err != nil {
		l.err = fmt.Errorf("read the faulty operators: %w", err)
	}
	l.stopped[l.cluster] = stopped
	return stopped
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
