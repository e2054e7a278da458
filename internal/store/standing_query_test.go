package store

import (
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestEachHarmfulProblemHasOneStanding(t *testing.T) {
	s := storeHolding(t, threeStories+`UPDATE problems SET summary = 'Names no object';`)
	expect := func(standing Standing, f Filter, want ...model.ID) {
		t.Helper()
		page, err := s.ProblemsThatAre(t.Context(), standing, Query{Filter: f, Ranked: true})
		must(t, err)
		if got := column(page.Items, func(p model.Problem) model.ID { return p.ID }); !slices.Equal(got, want) {
			t.Errorf("standing %d with %+v: got %v, want %v", standing, f, got, want)
		}
	}
	expect(Alerting, Filter{Since: 1000}, 2)
	expect(Alerting, Filter{Text: "PIER_9"}, 2)
	expect(Alerting, Filter{Text: "pier_9", Cluster: "west"})
	expect(Alerting, Filter{Text: "south"})
	expect(Silenced, Filter{})
	expect(Ended, Filter{}, 3)
	expect(Ended, Filter{Since: 1000})

	_, err := s.SetTriage(t.Context(), 2, model.Triage{State: model.TriageMuted, Reason: "known", Until: model.At(time.Now().Add(time.Hour))})
	must(t, err)
	expect(Alerting, Filter{})
	expect(Silenced, Filter{Since: 1000}, 2)
	if got, err := s.Overview(t.Context()); err != nil || got != (Overview{Silenced: 1}) {
		t.Errorf("while muted: got %+v, %v", got, err)
	}

	s.now = func() time.Time { return time.Now().Add(2 * time.Hour) }
	expect(Alerting, Filter{}, 2)
}

func TestHarmlessConflictsLeaveOutTheHarmful(t *testing.T) {
	got, err := storeHolding(t, threeStories).HarmlessConflicts(t.Context(), Filter{}, 10)
	want := []Harmless{{Cluster: "east", Operator: "tide-operator", Conflicts: 1, Objects: 1, Cause: model.CauseStaleCache, LastSeen: 100}}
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
		INSERT INTO inbox (shard, cluster, arrived, batch) VALUES (1, 'east', now(), ''), (2, 'east', now() - interval '5 minutes', '')`)
	got, err := s.Overview(t.Context())
	must(t, err)
	if got.Quietest != "east" || got.LastArrival.Sub(*got.QuietSince) != time.Hour || got.Unread != "west" ||
		got.LastArrival.Sub(*got.WaitingSince) != 5*time.Minute {
		t.Errorf("got %+v", got)
	}
}
