package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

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
		UPDATE problems SET triage = $2, triage_reason = $3, triage_by = $4, triage_at = $5, muted_until = $6, triage_images = images,
			triage_inherited = false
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
