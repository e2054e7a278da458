package worker

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// fightForms are the ways in which a fight shows. Each is filed under the first pod, or under either.
var fightForms = map[string]struct {
	want  model.IncidentType
	step  time.Duration
	write func(at time.Duration, one, other *logtest.Pod)
}{
	"logged losses": {rules.TypeConflict, slow, func(at time.Duration, one, other *logtest.Pod) {
		other.Succeed(at, quince)
		one.Conflict(at+time.Second, quince)
	}},
	"audited losses": {rules.TypeConflict, slow, func(at time.Duration, one, other *logtest.Pod) {
		other.Client().Update(at, quince)
		one.Client().Lose(at+10*time.Millisecond, quince)
	}},
	"hot loop": {rules.TypeHotLoop, time.Second, func(at time.Duration, one, other *logtest.Pod) {
		other.Client().Update(at, quince)
		one.Succeed(at+10*time.Millisecond, quince)
		one.Client().Update(at+12*time.Millisecond, quince)
	}},
	"writes alone": {rules.TypeFight, slow, func(at time.Duration, one, other *logtest.Pod) {
		other.Client().Update(at, quince)
		one.Client().Update(at+time.Second, quince)
	}},
}

// episode has two operators fight for five minutes, and returns the problem that is then open.
func (r *fixture) episode(t *testing.T, log *logtest.Log, form string, from time.Duration, one, other string) model.Problem {
	t.Helper()
	a, b := log.Pod(one, 0), log.Pod(other, 0)
	logtest.Every(fightForms[form].step, from, from+5*mins, func(at time.Duration) { fightForms[form].write(at, a, b) })
	got := slices.MaxFunc(r.upTo(t, log, from+5*mins), func(a, b model.Problem) int { return cmp.Compare(a.LastSeen, b.LastSeen) })
	if got.State != model.StateOpen || got.Type != fightForms[form].want || got.Cause != rules.CauseCompetingWriter {
		t.Fatalf("%s: got %+v", form, got)
	}
	return got
}

var muteForADay = model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(day)}

func TestAFightKeepsItsMuteInEveryForm(t *testing.T) {
	t.Parallel()
	for first := range fightForms {
		for next := range fightForms {
			t.Run(fmt.Sprint(first, ", then ", next), func(t *testing.T) {
				t.Parallel()
				r, log := newFixture(t), &logtest.Log{}
				r.triage(t, r.episode(t, log, first, 0, "pruner", "mower").ID, muteForADay)
				got, err := r.Problem(r.ctx, r.episode(t, log, next, time.Hour, "mower", "pruner").ID)
				if err != nil || r.alerts(t) || got.Triage.Until != muteForADay.Until || len(got.History) != 1 {
					t.Errorf("got %+v with history %+v, %v", got.Triage, got.History, err)
				}
			})
		}
	}
}

func TestAFightKeepsItsMuteOnAnyObject(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		loser   string
		winners []string
		alerts  bool
	}{
		"the other side loses":  {"mower", []string{"pruner"}, false},
		"to another rival":      {"mower", []string{"weeder"}, true},
		"a third loses to both": {"weeder", []string{"mower", "pruner"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			r.triage(t, r.episode(t, log, "logged losses", 0, "pruner", "mower").ID, muteForADay)
			logtest.Every(slow, 5*mins, 10*mins, func(at time.Duration) {
				for _, winner := range test.winners {
					log.Pod(winner, 0).Succeed(at, medlar)
				}
				log.Pod(test.loser, 0).Conflict(at+time.Second, medlar)
			})
			got := r.upTo(t, log, 10*mins)
			if len(got) != 2 || slices.ContainsFunc(got, func(p model.Problem) bool { return p.Triage.State != model.TriageMuted }) != test.alerts {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAFightWithinOneOperatorKeepsItsMute(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	roots, crown := log.Pod("pruner", 0), log.Pod("pruner", 0)
	roots.Controller, crown.Controller = "roots", "crown"
	fight := func(from time.Duration, loser, winner *logtest.Pod) []model.Problem {
		logtest.Every(slow, from, from+5*mins, func(at time.Duration) { fightForms["logged losses"].write(at, loser, winner) })
		return r.upTo(t, log, from+5*mins)
	}
	r.triage(t, fight(0, roots, crown)[0].ID, muteForADay)
	if got := fight(time.Hour, crown, roots); len(got) != 2 || r.alerts(t) {
		t.Errorf("got %+v", got)
	}
}

func TestAFightsMuteGoesNoFurtherThanItWasMeant(t *testing.T) {
	t.Parallel()
	const form = "audited losses"
	reopen := model.Triage{State: model.TriageNew}
	for name, then := range map[string]func(t *testing.T, r *fixture, log *logtest.Log, muted model.ID){
		"another rival": func(t *testing.T, r *fixture, log *logtest.Log, _ model.ID) {
			r.episode(t, log, form, time.Hour, "mower", "weeder")
		},
		"it has expired": func(t *testing.T, r *fixture, log *logtest.Log, _ model.ID) {
			logtest.Expect(t, model.TriageNew, r.episode(t, log, form, 2*day, "mower", "pruner").Triage.State)
		},
		"lifted on the first side": func(t *testing.T, r *fixture, log *logtest.Log, muted model.ID) {
			r.episode(t, log, form, time.Hour, "mower", "pruner")
			r.triage(t, muted, reopen)
			r.episode(t, log, form, 2*time.Hour, "mower", "pruner")
		},
		"lifted on the other side": func(t *testing.T, r *fixture, log *logtest.Log, _ model.ID) {
			r.triage(t, r.episode(t, log, form, time.Hour, "mower", "pruner").ID, reopen)
			r.episode(t, log, form, 2*time.Hour, "mower", "pruner")
		},
		"the problem also has another fight": func(t *testing.T, r *fixture, log *logtest.Log, _ model.ID) {
			weeder, mower := log.Pod("weeder", 0).Client(), log.Pod("mower", 0).Client()
			logtest.Every(slow, time.Hour, time.Hour+5*mins, func(at time.Duration) {
				weeder.Update(at, medlar)
				mower.Lose(at+10*time.Millisecond, medlar)
			})
			logtest.Expect(t, 2, int(r.episode(t, log, form, time.Hour, "mower", "pruner").Objects))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			muted := r.episode(t, log, form, 0, "pruner", "mower").ID
			r.triage(t, muted, muteForADay)
			then(t, r, log, muted)
			logtest.Expect(t, true, r.alerts(t))
		})
	}
}
