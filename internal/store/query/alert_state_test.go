package query_test

import (
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestEachHarmfulProblemHasOneAlertState(t *testing.T) {
	s := storeHolding(t, threeProblems+`UPDATE problems SET summary = 'Names no object';`)
	expect := func(state query.AlertState, f query.Filter, want ...model.ID) {
		t.Helper()
		page, err := s.ProblemsByAlertState(t.Context(), state, query.Query{Filter: f, Order: query.ByRank})
		must(t, err)
		var got []model.ID
		for _, p := range page.Items {
			got = append(got, p.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("state %d with %+v: got %v, want %v", state, f, got, want)
		}
	}
	expect(query.Alerting, filterOf(t, "since=0s"), 2)
	expect(query.Alerting, filterOf(t, "q=PIER_9"), 2)
	expect(query.Alerting, filterOf(t, "q=pier_9&cluster=west"))
	expect(query.Alerting, filterOf(t, "q=south"))
	expect(query.Silenced, query.Filter{})
	expect(query.Ended, query.Filter{}, 3)
	expect(query.Ended, filterOf(t, "since=0s"))

	_, err := s.SetTriage(t.Context(), 2, model.Triage{State: model.TriageMuted, Reason: "known", Until: model.At(time.Now().Add(time.Hour))})
	must(t, err)
	expect(query.Alerting, query.Filter{})
	expect(query.Silenced, filterOf(t, "since=0s"), 2)
	if got, err := s.Overview(t.Context()); err != nil || got != (query.Overview{Silenced: 1}) {
		t.Errorf("while muted: got %+v, %v", got, err)
	}

	s.now = func() time.Time { return time.Now().Add(2 * time.Hour) }
	expect(query.Alerting, query.Filter{}, 2)
}

func TestHarmlessConflictsLeaveOutTheHarmful(t *testing.T) {
	got, err := storeHolding(t, threeProblems).HarmlessConflicts(t.Context(), query.Filter{}, 10)
	want := []query.Harmless{{Cluster: "east", Operator: "tide-operator", Conflicts: 1, Objects: 1, Cause: rules.CauseStaleCache, LastSeen: 100}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOverviewFindsReasonsForDoubt(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO sources (id, cluster, namespace, name, lines, used, formats, last_line, arrived) VALUES
			(1, 'east', '', 'pruner', 9, 9, '[{"format": "klog", "lines": 9}]', 1, now() - interval '1 hour'),
			(2, 'east', '', 'watch', 9, 9, '[{"format": "snapshot", "lines": 9}]', 1, now()),
			(3, 'west', '', 'proxy', 9, 0, '[]', 1, now() - interval '1 minute'),
			(4, 'retired', '', 'proxy', 9, 0, '[]', 1, now() - interval '30 days');
		UPDATE sources SET logged = arrived WHERE name <> 'watch';
		INSERT INTO inbox (shard, cluster, arrived, batch) VALUES (1, 'east', now(), ''), (2, 'east', now() - interval '5 minutes', '')`)
	got, err := s.Overview(t.Context())
	must(t, err)
	if got.Quietest != "east" || got.LastArrival.Sub(*got.QuietSince) != time.Hour || got.Unread != "west" ||
		got.LastArrival.Sub(*got.WaitingSince) != 5*time.Minute {
		t.Errorf("got %+v", got)
	}
}
