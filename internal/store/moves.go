package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// move is an incident that has left one problem for another, because its cause or its wording
// changed, or because it was merged.
type move struct {
	from, to model.ID
	// harmful tells that it is above info now.
	harmful bool
	// newFault tells that it is no better diagnosis of the old one, so triage and the alert stay behind.
	newFault bool
}

// failsAnotherWay reports whether an error loop has gone on, and with another error.
func failsAnotherWay(was storedIncident, is *history.Incident) bool {
	said := func(text string) string { return wording.OfProblem(text, is.Object.Name, is.Object.Namespace.Value) }
	return was.loopError != "" && is.LastSeen > was.lastSeen && said(was.loopError) != said(string(is.Error))
}

func findMoves(incidents []*history.Incident, withdrawn []history.Withdrawal, before map[model.ID]storedIncident) (moves []move) {
	problemOf := make(map[model.ID]model.ID, len(incidents))
	for _, incident := range incidents {
		problemOf[incident.ID] = incident.Problem
		if was, found := before[incident.ID]; found && was.problem != incident.Problem {
			moves = append(moves, move{was.problem, incident.Problem, incident.CurrentSeverity > model.SeverityInfo, failsAnotherWay(was, incident)})
		}
	}
	for _, withdrawal := range withdrawn {
		was, found := before[withdrawal.ID]
		if to := cmp.Or(problemOf[withdrawal.Target], before[withdrawal.Target].problem); found && to != 0 && to != was.problem {
			moves = append(moves, move{was.problem, to, was.current > model.SeverityInfo, false})
		}
	}
	return moves
}

// claim is a problem's triage, as one of those that a merged problem could take.
type claim struct {
	problem model.ID
	triage  model.Triage
	// own tells that a person gave it to this very problem.
	own bool
	// occupied tells that the problem has incidents, and harmful that one of them is above info now.
	occupied, harmful bool
}

// silence is larger for a triage that keeps a problem quieter. A mute comes last, since new
// evidence does not end it.
func (c claim) silence(now model.Time) int {
	state := c.triage.State
	if state == model.TriageMuted && c.triage.Until <= now {
		state = model.TriageAcknowledged
	}
	return slices.Index([]model.TriageState{
		model.TriageNew, model.TriageRegressed, model.TriageAcknowledged, model.TriageResolved, model.TriageMuted,
	}, state)
}

// prevailing picks the claim that silences least, among those of harmful incidents if there are
// any. So a merged problem is muted only if all its parts were, in whatever order they come.
func prevailing(claims []claim, now model.Time) claim {
	if slices.ContainsFunc(claims, func(c claim) bool { return c.harmful }) {
		claims = slices.DeleteFunc(claims, func(c claim) bool { return !c.harmful })
	}
	return slices.MinFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.silence(now), b.silence(now)), cmp.Compare(a.triage.Until, b.triage.Until),
			cmp.Compare(a.triage.At, b.triage.At), cmp.Compare(a.problem, b.problem))
	})
}

// queueMoves makes triage, alerts and links follow the incidents. It reads the problems as they stood
// before this transaction, and the batch must already create the new ones.
func (t *ShardTx) queueMoves(ctx context.Context, batch *pgx.Batch, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	from, to := endsOf(moves)
	batch.Queue(`UPDATE problems p SET moved_to = m.target FROM unnest($1::bigint[], $2::bigint[]) AS m (source, target) WHERE p.id = m.source`, from, to)
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.newFault })
	from, to = endsOf(moves)
	stored, err := t.readClaims(ctx, slices.Concat(from, to))
	if err != nil {
		return err
	}
	claims := map[model.ID][]claim{}
	for _, m := range moves {
		source, target := stored[m.from], stored[m.to]
		if target.own {
			continue
		}
		if claims[m.to] == nil && target.occupied {
			claims[m.to] = []claim{target}
		}
		source.harmful = m.harmful
		claims[m.to] = append(claims[m.to], source)
	}
	targets := slices.Collect(maps.Keys(claims))
	queueHistoryMoves(batch, from, to)
	queueAlertMoves(batch, moves, t.now)
	// The last condition keeps what a person has set since the problems were read.
	batch.Queue(`
		UPDATE problems p SET `+inheritTriage+`
		FROM unnest($1::bigint[], $2::bigint[]) AS m (source, target) JOIN problems was ON was.id = m.source
		WHERE p.id = m.target AND m.source <> m.target AND NOT (`+ownTriage("p")+`)`,
		column(targets, func(id model.ID) int64 { return int64(prevailing(claims[id], t.now).problem) }), int64s(targets))
	return nil
}

// inheritTriage sets a problem's triage to that of the problem named was.
const inheritTriage = `triage = was.triage, triage_reason = was.triage_reason, triage_by = was.triage_by,
	triage_at = was.triage_at, muted_until = was.muted_until, triage_images = was.triage_images, triage_inherited = true`

func endsOf(moves []move) (from, to []int64) {
	return column(moves, func(m move) int64 { return int64(m.from) }), column(moves, func(m move) int64 { return int64(m.to) })
}

func ownTriage(table string) string {
	return table + ".triage_at > 0 AND NOT " + table + ".triage_inherited"
}

// readClaims asks the incidents, because a problem's severity is summed up only after a sweep.
func (t *ShardTx) readClaims(ctx context.Context, problems []int64) (map[model.ID]claim, error) {
	rows, _ := t.tx.Query(ctx, `
		SELECT id, triage, triage_at, muted_until, `+ownTriage("p")+`, incidents > 0,
			EXISTS (SELECT FROM incidents WHERE problem = p.id AND current_severity > 1)
		FROM problems p WHERE id = ANY ($1)`, problems)
	claims := map[model.ID]claim{}
	var c claim
	if _, err := pgx.ForEachRow(rows, []any{&c.problem, &c.triage.State, &c.triage.At, &c.triage.Until, &c.own, &c.occupied, &c.harmful}, func() error {
		claims[c.problem] = c
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read the triage of problems that regroup: %w", err)
	}
	return claims, nil
}
