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
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// ErrBadTriage is the error for an invalid triage. Its text can be shown to the user.
var ErrBadTriage = errors.New("cannot triage")

const (
	maxReason = 500
	maxMute   = 366 * 24 * time.Hour
)

// SetTriage replaces a problem's triage, and returns the problem. It sets triage.At to the present
// time.
func (s *Store) SetTriage(ctx context.Context, id model.ID, triage model.Triage) (query.ProblemDetail, error) {
	triage.At, triage.Reason = model.At(s.now()), model.OrNull(strings.TrimSpace(string(triage.Reason)))
	if why := triageError(triage); why != "" {
		return query.ProblemDetail{}, fmt.Errorf("%w: %s", ErrBadTriage, why)
	}
	problem, err := s.Problem(ctx, id)
	if err != nil {
		return query.ProblemDetail{}, err
	}
	if err := s.write(ctx, `
		UPDATE problems SET triage = $2, triage_reason = $3, triage_by = $4, triage_at = $5, muted_until = $6, triage_images = images
		WHERE id = $1 AND `+durably,
		int64(problem.ID), string(triage.State), string(triage.Reason), string(triage.By), int64(triage.At), int64(triage.Until)); err != nil {
		return query.ProblemDetail{}, fmt.Errorf("triage problem %s: %w", id, err)
	}
	return s.Problem(ctx, problem.ID)
}

func triageError(t model.Triage) string {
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

// queueMoves makes triage and links follow incidents that have moved to another problem, because
// their cause changed or they were merged. It never silences a problem that already alerts.
func queueMoves(batch *pgx.Batch, incidents []*history.Incident, withdrawn []history.Withdrawal, before map[model.ID]storedIncident) {
	var from, successors []int64
	for _, incident := range incidents {
		if was, found := before[incident.ID]; found && was.problem != incident.Problem {
			from, successors = append(from, int64(was.problem)), append(successors, int64(incident.ID))
		}
	}
	for _, withdrawal := range withdrawn {
		if was, found := before[withdrawal.ID]; found && withdrawal.Target != 0 {
			from, successors = append(from, int64(was.problem)), append(successors, int64(withdrawal.Target))
		}
	}
	if len(from) == 0 {
		return
	}
	const moves = `SELECT DISTINCT m.source, i.problem AS target FROM unnest($1::bigint[], $2::bigint[]) AS m (source, successor)
		JOIN incidents i ON i.id = m.successor WHERE i.problem <> m.source`
	batch.Queue(`UPDATE problems p SET moved_to = m.target FROM (`+moves+`) AS m WHERE p.id = m.source`, from, successors)
	batch.Queue(`
		UPDATE problems p SET triage = was.triage, triage_reason = was.triage_reason, triage_by = was.triage_by,
			triage_at = was.triage_at, muted_until = was.muted_until, triage_images = was.triage_images
		FROM (`+moves+`) AS m JOIN problems was ON was.id = m.source
		WHERE p.id = m.target AND p.triage_at < was.triage_at AND p.triage = 'new' AND p.current_severity < 2`, from, successors)
}
