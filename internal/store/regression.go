package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// markRegressions finds the problems that were marked resolved and have harmful evidence since.
func (t *ShardTx) markRegressions(ctx context.Context, incidents []*history.Incident) error {
	resolved, err := query.MarkedResolved(ctx, t.tx, column(incidents, func(i *history.Incident) int64 { return int64(i.Problem) }), t.now)
	if err != nil {
		return fmt.Errorf("read resolved problems: %w", err)
	}
	resolved = slices.DeleteFunc(resolved, func(p model.Problem) bool {
		return !slices.ContainsFunc(incidents, func(i *history.Incident) bool { return i.Problem == p.ID && cameBack(p, i) })
	})
	if len(resolved) == 0 {
		return nil
	}
	if _, err := t.tx.Exec(ctx, withHistory(`UPDATE problems SET triage = 'regressed', triage_at = $2 WHERE triage = 'resolved' AND id = ANY ($1)`),
		column(resolved, func(p model.Problem) int64 { return int64(p.ID) }), int64(t.now)); err != nil {
		return fmt.Errorf("mark regressions: %w", err)
	}
	return nil
}

// cameBack reports whether an incident is a regression. One that is seen only in images that were
// known to be bad is not, for as long as the fix may still be rolling out.
func cameBack(resolved model.Problem, incident *history.Incident) bool {
	harmful := incident.CurrentSeverity > model.SeverityInfo || incident.Severity > model.SeverityInfo && incident.FirstSeen > resolved.Triage.At
	if !harmful || incident.LastSeen <= resolved.Triage.At {
		return false
	}
	onOldImages := len(incident.Images) > 0 &&
		!slices.ContainsFunc(incident.Images, func(image string) bool { return !slices.Contains(resolved.Images, image) })
	rollingOut := resolved.GoneSince != nil && !resolved.GoneSince.RolledBackBy(incident.LastSeen)
	return !onOldImages || !rollingOut
}
