package store

import (
	"context"
	"fmt"
	"time"
)

// Overview is what a verdict rests on.
type Overview struct {
	// Critical and Warning count the open problems by their current severity.
	Critical, Warning int64
	// Lines counts the records received, and Used those that told something.
	Lines, Used int64
	// LastArrival is nil until a record has come.
	LastArrival *time.Time
}

// Overview sums up all clusters.
func (s *Store) Overview(ctx context.Context) (Overview, error) {
	var o Overview
	err := s.pool.QueryRow(ctx, `
		SELECT * FROM (
			SELECT count(*) FILTER (WHERE current_severity = 3), count(*) FILTER (WHERE current_severity = 2)
			FROM problems WHERE incidents > 0
		) AS harm, (
			SELECT coalesce(sum(lines), 0)::bigint, coalesce(sum(used), 0)::bigint, max(arrived)
			FROM sources
		) AS input`).Scan(&o.Critical, &o.Warning, &o.Lines, &o.Used, &o.LastArrival)
	if err != nil {
		return Overview{}, fmt.Errorf("read the overview: %w", err)
	}
	return o, nil
}
