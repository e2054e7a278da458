package store

import (
	"context"
	"fmt"

	"github.com/loopwatch/loopwatch/internal/coverage"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// surroundings answers the detector's questions about what lies beyond a key, reading
// each answer once in a round. The detector does no I/O and so takes no errors: the
// first is kept in err, and fails the round.
type surroundings struct {
	round     *round
	lastLines map[sourceKey]model.Time
	err       error
}

// clusterSurroundings lives for the judging of one family.
type clusterSurroundings struct {
	*surroundings
	ctx     context.Context
	cluster string
}

func (s *surroundings) of(ctx context.Context, cluster string) detect.Surroundings {
	return &clusterSurroundings{s, ctx, cluster}
}

// LastLine implements [detect.Surroundings].
func (s *clusterSurroundings) LastLine(workload model.Workload) model.Time {
	key := sourceKey{s.cluster, workload}
	last, known := s.lastLines[key]
	if known || s.err != nil {
		return last
	}
	var stored int64
	if err := s.round.tx.QueryRow(s.ctx,
		`SELECT coalesce(max(last_line), 0) FROM sources WHERE id = $1`,
		int64(coverage.ID(s.cluster, workload))).Scan(&stored); err != nil {
		s.err = fmt.Errorf("read a source's last line: %w", err)
	}
	s.lastLines[key] = max(model.Time(stored), s.round.sources[key].LastLine)
	return s.lastLines[key]
}
