package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxRewritten is how many of the latest bursts of writes are searched for a loop's child.
const maxRewritten = 1000

// surroundings answers the detector's questions about what lies beyond a key, reading
// each answer once in a round. The detector does no I/O and so takes no errors: the
// first is kept in err, and fails the round.
type surroundings struct {
	round     *round
	lastLines map[string]map[model.ID]model.Time
	rewritten map[string][]model.ObjectSummary
	err       error
}

// clusterSurroundings lives for the judging of one family.
type clusterSurroundings struct {
	*surroundings
	ctx     context.Context
	cluster string
}

func (s *surroundings) of(ctx context.Context, cluster string) detect.ClusterLookup {
	return &clusterSurroundings{s, ctx, cluster}
}

// LastLine implements [detect.ClusterLookup].
func (s *clusterSurroundings) LastLine(workload model.Workload) model.Time {
	if s.lastLines[s.cluster] == nil && s.err == nil {
		s.lastLines[s.cluster] = s.readLastLines()
	}
	return max(s.lastLines[s.cluster][coverage.ID(s.cluster, workload)], s.round.sources[sourceKey{s.cluster, workload}].LastLine)
}

func (s *clusterSurroundings) readLastLines() map[model.ID]model.Time {
	rows, _ := s.round.tx.Query(s.ctx, `SELECT id, last_line FROM sources WHERE cluster = $1 AND used > 0`, s.cluster)
	lastLines := map[model.ID]model.Time{}
	var id, last int64
	if _, err := pgx.ForEachRow(rows, []any{&id, &last}, func() error {
		lastLines[model.ID(id)] = model.Time(last)
		return nil
	}); err != nil {
		s.err = fmt.Errorf("read the sources' last lines: %w", err)
	}
	return lastLines
}

// Named implements [detect.ClusterLookup].
func (s *clusterSurroundings) Named(key model.Key) []model.ObjectSummary {
	return s.objects(`ledger = $1 AND trace IS NOT NULL`, int64(history.ID(s.cluster, key)))
}

// Rewritten implements [detect.ClusterLookup].
func (s *clusterSurroundings) Rewritten() []model.ObjectSummary {
	if _, known := s.rewritten[s.cluster]; !known {
		s.rewritten[s.cluster] = s.objects(`cluster = $1 AND rewritten ORDER BY last_seen DESC LIMIT $2`, s.cluster, maxRewritten)
	}
	return s.rewritten[s.cluster]
}

func (s *clusterSurroundings) objects(condition string, args ...any) []model.ObjectSummary {
	if s.err != nil {
		return nil
	}
	rows, _ := s.round.tx.Query(s.ctx, `SELECT `+objectColumns+` FROM objects WHERE `+condition, args...)
	objects, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.ObjectSummary, error) { return scanListedObject(row) })
	if err != nil {
		s.err = fmt.Errorf("read neighbouring objects: %w", err)
	}
	return objects
}
