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

// Errors of triage. Their text can be shown to the user.
var (
	ErrBadTriage     = errors.New("cannot triage")
	ErrTriageChanged = errors.New("the problem's triage has changed since you read it")
)

const (
	maxReason = 500
	maxMute   = 366 * 24 * time.Hour
)

// SetTriage replaces a problem's triage, whatever it is, and returns the problem. It sets triage.At
// to the present time.
func (s *Store) SetTriage(ctx context.Context, id model.ID, triage model.Triage) (query.ProblemDetail, error) {
	return s.ReplaceTriage(ctx, id, nil, triage)
}

// ReplaceTriage is like [Store.SetTriage]. If was is given, it returns [ErrTriageChanged] unless
// the triage still has that State and At. After any error but [ErrUnconfirmed], nothing was saved.
func (s *Store) ReplaceTriage(ctx context.Context, id model.ID, was *model.Triage, triage model.Triage) (query.ProblemDetail, error) {
	triage.At, triage.Reason = model.At(s.now()), model.OrNull(strings.TrimSpace(string(triage.Reason)))
	if why := triageError(triage); why != "" {
		return query.ProblemDetail{}, fmt.Errorf("%w: %s", ErrBadTriage, why)
	}
	problem, err := s.Problem(ctx, id)
	if err != nil {
		return query.ProblemDetail{}, err
	}
	current := problem.Triage
	if was != nil && (was.State != current.State || was.At != current.At) {
		return query.ProblemDetail{}, ErrTriageChanged
	}
	if current.Expired {
		current.State = model.TriageMuted // as it is stored
	}
	changed, err := s.change(ctx, withHistory(`
		UPDATE problems SET triage = $2, triage_reason = $3, triage_by = $4, triage_at = $5, muted_until = $6, triage_images = images,
			triage_inherited = false
		WHERE id = $1 AND ($7 OR triage = $8 AND triage_at = $9) AND `+durably),
		int64(problem.ID), string(triage.State), string(triage.Reason), string(triage.By), int64(triage.At), int64(triage.Until),
		was == nil, string(current.State), int64(current.At))
	if err != nil {
		return query.ProblemDetail{}, fmt.Errorf("triage problem %s: %w", id, err)
	}
	if changed == 0 {
		return query.ProblemDetail{}, ErrTriageChanged
	}
	if saved, err := s.Problem(ctx, problem.ID); err == nil {
		return saved, nil
	}
	// It is saved, so a failure to read it back must not be reported as a failure to save.
	problem.Triage, problem.History = triage, slices.Insert(problem.History, 0, query.TriageChange{Triage: triage})
	return problem, nil
}

// MuteEnd returns when a mute of some length ends. It caps the length so that the time cannot
// overflow, at one that is still refused as too long.
func MuteEnd(now time.Time, length time.Duration) model.Time {
	return model.At(now).Add(min(length, 2*maxMute))
}

func triageError(t model.Triage) string {
	muted := t.State == model.TriageMuted
	switch {
	case !slices.Contains([]model.TriageState{model.TriageNew, model.TriageAcknowledged, model.TriageMuted, model.TriageResolved}, t.State):
		return "the state must be acknowledged, muted, resolved or new"
	case muted && t.Reason == "":
		return "a mute needs a reason"
	case muted && (t.Until <= t.At || t.Until.Sub(t.At) > maxMute):
		return "a mute must end in the future, and within a year"
	case !muted && t.Until != 0:
		return "only a mute has an end"
	}
	return reasonError(string(t.Reason), string(t.By))
}

func reasonError(reason, by string) string {
	switch text := reason + by; {
	case utf8.RuneCountInString(reason) > maxReason || len(by) > model.MaxName:
		return fmt.Sprintf("the reason may have %d characters, and the name %d", maxReason, model.MaxName)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "the reason and the name must be text"
	}
	return ""
}
