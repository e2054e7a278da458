package query_test

import (
	"slices"
	"strings"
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

func TestARetiredClusterIsNotJudged(t *testing.T) {
	s := storeHolding(t, threeProblems+`
		INSERT INTO sources (id, cluster, namespace, name, lines, used, last_line, arrived) VALUES
			(1, 'east', '', 'pruner', 9, 9, 1, now() - interval '3 minutes'), (2, 'west', '', 'picker', 9, 9, 1, now() - interval '3 minutes')`)
	expect := func(cluster, want string) {
		t.Helper()
		v, err := s.Verdict(t.Context(), cluster)
		if got := string(v.State) + ": " + v.Summary; err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("cluster %q: got %q, %v; want %q", cluster, got, err, want)
		}
	}
	expect("east", "warning")
	must(t, s.RetireCluster(t.Context(), "east", "", ""))
	expect("east", "unknown: Cannot tell: cluster east is retired, and is not judged.")
	for state, want := range map[query.AlertState]int{query.Alerting: 0, query.Silenced: 0, query.Retired: 1} {
		if page, err := s.ProblemsByAlertState(t.Context(), state, query.Query{}); err != nil || len(page.Items) != want {
			t.Errorf("state %d: got %d problems, %v; want %d", state, len(page.Items), err, want)
		}
	}
	if o, err := s.Overview(t.Context()); err != nil || o.Retired || o.Silenced != 0 {
		t.Errorf("with one cluster left: got %+v, %v", o, err)
	}
	must(t, s.RetireCluster(t.Context(), "west", "", ""))
	expect("", "unknown: Cannot tell: every cluster is retired")
	must(t, s.RestoreCluster(t.Context(), "east"))
	expect("east", "warning")
}
