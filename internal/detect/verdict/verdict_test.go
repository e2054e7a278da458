package verdict

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestAnOpenProblemComesBeforeADoubt(t *testing.T) {
	blind := []string{"logs have stopped arriving"}
	for want, facts := range map[string]Facts{
		"unknown: No logs yet.":                                      {Empty: true},
		"unknown: Cannot tell: logs have stopped arriving.":          {Blind: blind, Silenced: 1},
		"ok: Go back to bed: nothing in the logs needs you.":         {},
		"ok: Go back to bed: nothing new needs you.":                 {Silenced: 1},
		"warning: 2 problems worth a ticket, nothing critical.":      {Warning: 2},
		"warning: 1 problem worth a ticket, and there may be worse.": {Warning: 1, Blind: blind},
		"critical: Act now: 1 critical problem and 2 warnings.":      {Critical: 1, Warning: 2, Blind: blind},
	} {
		v := Of(facts)
		if got := string(v.State) + ": " + v.Summary; got != want || len(v.Unseen) != len(facts.Blind) {
			t.Errorf("got %q with %q unseen, want %q", got, v.Unseen, want)
		}
	}
}

func TestManyFailuresAreCountedAndALongErrorKeepsItsCause(t *testing.T) {
	failure := &model.LastFailure{At: 1, Until: 2, Passes: 1, Error: "sync: " + strings.Repeat("é", 900) + ": no such host"}
	facts := Facts{Objects: make([]model.ObjectSummary, 10), Clipped: true}
	for i := range facts.Objects {
		facts.Objects[i].LastFailure = failure
	}
	v := Of(facts)
	if len(v.Unseen) != maxNamed+1 || v.Unseen[maxNamed] != "The last pass also failed on at least 7 more objects." {
		t.Errorf("got %q", v.Unseen)
	}
	if !strings.Contains(v.Summary, `"sync: é`) || !strings.Contains(v.Summary, `é: no such host"`) || len([]rune(v.Summary)) > 2*maxQuote {
		t.Errorf("got %q", v.Summary)
	}
}

// A saved watch is dated by the other inputs, so its last line says nothing of when it stopped.
func TestALoopThatEndedSilentlyIsADoubtWhateverElseGoesOn(t *testing.T) {
	start := model.Time(0).Add(1000 * time.Hour)
	facts := Facts{
		Now:       start.Add(9 * time.Minute),
		Sources:   []coverage.Source{{Name: "watch.json", Kind: coverage.Snapshot, Operator: true, LastLine: start.Add(9 * time.Minute)}},
		Incidents: []model.Incident{{Type: rules.TypeHotLoop, Severity: model.SeverityWarning, LastSeen: start, EndedAt: start.Add(2 * time.Minute)}},
	}
	for ending, want := range map[model.OrNull]State{model.EndedSilent: Unknown, model.EndedRecovered: OK} {
		facts.Incidents[0].Ending = ending
		if got := Of(facts); got.State != want {
			t.Errorf("ended %s: got %+v, want %s", ending, got, want)
		}
	}
}

func TestAnotherProgramsLogIsNoGapBesideAnOperators(t *testing.T) {
	pod := func(name string, read model.Reading) coverage.Source {
		read.Lines, read.Understood, read.Used = 9, 9, 1
		return coverage.Describe("test", model.Workload{Namespace: "north", Name: name}, read)
	}
	pruner := pod("pruner", model.Reading{PassLines: 1, Conduct: model.Conduct{IsOperator: true}})
	for want, sources := range map[State][][]coverage.Source{
		OK:      {{pruner, pod("shop", model.Reading{})}},
		Unknown: {{pod("shop", model.Reading{})}, {pruner, pod("shop-operator", model.Reading{})}},
	} {
		for _, each := range sources {
			if got := Of(Facts{Sources: each}); got.State != want {
				t.Errorf("got %+v, want %s", got, want)
			}
		}
	}
}
