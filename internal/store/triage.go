package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ErrBadTriage is the error for a triage that makes no sense. Its text is fit for the user.
var ErrBadTriage = errors.New("cannot triage")

const (
	maxReason = 500
	maxMute   = 366 * 24 * time.Hour
)

// SetTriage records the latest word on a problem, and returns the problem. It sets At itself.
func (s *Store) SetTriage(ctx context.Context, id model.ID, triage model.Triage) (ProblemDetail, error) {
	triage.At, triage.Reason = model.At(s.now()), model.OrNull(strings.TrimSpace(string(triage.Reason)))
	if fault := triageFault(triage); fault != "" {
		return ProblemDetail{}, fmt.Errorf("%w: %s", ErrBadTriage, fault)
	}
	problem, err := s.Problem(ctx, id)
	if err != nil {
		return ProblemDetail{}, err
	}
	if err := s.write(ctx, `
		UPDATE problems SET triage = $2, triage_reason = $3, triage_by = $4, triage_at = $5, muted_until = $6, triage_images = images
		WHERE id = $1 AND `+durably,
		int64(problem.ID), string(triage.State), string(triage.Reason), string(triage.By), int64(triage.At), int64(triage.Until)); err != nil {
		return ProblemDetail{}, fmt.Errorf("triage problem %s: %w", id, err)
	}
	return s.Problem(ctx, problem.ID)
}

func triageFault(t model.Triage) string {
	text, muted := string(t.Reason+t.By), t.State == model.TriageMuted
	switch {
	case !slices.Contains([]model.TriageState{model.TriageNew, model.TriageAcknowledged, model.TriageMuted, model.TriageResolved}, t.State):
		return "the state must be acknowledged, muted, resolved or new"
	case muted && t.Reason == "":
		return "a mute needs a reason"
	case muted && (t.Until <= t.At || t.Until.Sub(t.At) > maxMute):
		return "a mute must end in the future, and within a year"
	case !muted && t.Until != 0:
		return "only a mute has an end"
	case utf8.RuneCountInString(string(t.Reason)) > maxReason || len(t.By) > model.MaxName:
		return fmt.Sprintf("the reason may have %d characters, and the name %d", maxReason, model.MaxName)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "the reason and the name must be text"
	}
	return ""
}

// queueMoves lets triage and links follow incidents whose cause has changed, or that have
// become part of another's story. A problem that already alerts by itself is not silenced.
func queueMoves(batch *pgx.Batch, incidents []*history.Incident, withdrawn []history.Withdrawal, before map[model.ID]storedIncident) {
	var from, heirs []int64
	for _, incident := range incidents {
		if was, found := before[incident.ID]; found && was.problem != incident.Problem {
			from, heirs = append(from, int64(was.problem)), append(heirs, int64(incident.ID))
		}
	}
	for _, withdrawal := range withdrawn {
		if was, found := before[withdrawal.ID]; found && withdrawal.Target != 0 {
			from, heirs = append(from, int64(was.problem)), append(heirs, int64(withdrawal.Target))
		}
	}
	if len(from) == 0 {
		return
	}
	const moves = `SELECT DISTINCT m.source, i.problem AS target FROM unnest($1::bigint[], $2::bigint[]) AS m (source, heir)
		JOIN incidents i ON i.id = m.heir WHERE i.problem <> m.source`
	batch.Queue(`UPDATE problems p SET moved_to = m.target FROM (`+moves+`) AS m WHERE p.id = m.source`, from, heirs)
	batch.Queue(`
		UPDATE problems p SET triage = was.triage, triage_reason = was.triage_reason, triage_by = was.triage_by,
			triage_at = was.triage_at, muted_until = was.muted_until, triage_images = was.triage_images
		FROM (`+moves+`) AS m JOIN problems was ON was.id = m.source
		WHERE p.id = m.target AND p.triage_at < was.triage_at AND p.triage = 'new' AND p.current_severity < 2`, from, heirs)
}

// markRegressions finds the problems that were marked resolved and have harmful evidence since.
func (r *round) markRegressions(ctx context.Context, incidents []*history.Incident) error {
	rows, _ := r.tx.Query(ctx, `SELECT `+problemColumns+`, triage_images FROM problems WHERE triage = 'resolved' AND id = ANY ($1)`,
		column(incidents, func(i *history.Incident) int64 { return int64(i.Problem) }))
	resolved, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.Problem, error) {
		var known []string
		problem, err := scanProblem(row, r.now, &known)
		problem.Images, problem.State = known, model.StateResolved // As it stood when it was resolved.
		return problem, err
	})
	if err == nil {
		err = tellImages(ctx, r.tx, resolved)
	}
	if err != nil {
		return fmt.Errorf("read resolved problems: %w", err)
	}
	resolved = slices.DeleteFunc(resolved, func(p model.Problem) bool {
		return !slices.ContainsFunc(incidents, func(i *history.Incident) bool { return i.Problem == p.ID && cameBack(p, i) })
	})
	if len(resolved) == 0 {
		return nil
	}
	if _, err := r.tx.Exec(ctx, `UPDATE problems SET triage = 'regressed', triage_at = $2 WHERE triage = 'resolved' AND id = ANY ($1)`,
		column(resolved, func(p model.Problem) int64 { return int64(p.ID) }), int64(r.now)); err != nil {
		return fmt.Errorf("mark regressions: %w", err)
	}
	return nil
}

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
