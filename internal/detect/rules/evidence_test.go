package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestRawLinesShowTheErrorThatIsQuoted(t *testing.T) {
	const ladder, shed, panics = "the ladder is too short", "the shed is locked", "panic: no ladder [recovered]"
	times := func(n int, cause string) []string { return slices.Repeat([]string{cause}, n) }
	for name, test := range map[string]struct {
		causes []string
		want   string
	}{
		"another takes over": {slices.Concat(times(80, ladder), times(10, shed)), shed},
		"another comes last": {slices.Concat(times(80, ladder), times(2, shed)), ladder},
		"another came first": {slices.Concat(times(1, shed), times(20, ladder)), ladder},
		"they take turns":    {slices.Repeat([]string{shed, ladder}, 20), ladder},
		"a panic among them": {slices.Concat(times(20, ladder), times(2, panics), times(2, ladder)), panics},
		"a stall":            {[]string{"terminal error: " + ladder, "terminal error: " + shed}, shed},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			pod, step := log.Pod("pruner", 0), 10*second
			if name == "a stall" {
				step = 5 * minute
			}
			for i, cause := range test.causes {
				pod.Fail(time.Duration(i)*step, quince, cause)
			}
			got := logtest.Analyse(t, log).Incidents[0]
			if !strings.Contains(string(got.Error), test.want) || len(got.Evidence) == 0 {
				t.Fatalf("got %q with %+v", got.Error, got.Evidence)
			}
			for i, line := range got.Evidence {
				if !strings.Contains(line.Text, test.want) || slices.Contains(got.Evidence[:i], line) {
					t.Errorf("line %d is %s", i, line.Text)
				}
			}
		})
	}
}

func TestAConflictTellsItsLoopFromItsFight(t *testing.T) {
	log := &logtest.Log{}
	pruner, mower := log.Pod("pruner", 0), log.Pod("mower", 0).Client()
	logtest.Every(second, 0, 5*minute, func(at time.Duration) {
		mower.Update(at, quince)
		pruner.Client().Lose(at+10*ms, quince)
		pruner.Conflict(at+10*ms, quince)
		pruner.Succeed(at+100*ms, quince)
		pruner.Client().Update(at+102*ms, quince)
	})
	said := slices.DeleteFunc(logtest.Analyse(t, log).Incidents[0].Observed, func(s string) bool { return !strings.Contains(s, "go with") })
	logtest.Expect(t, []string{"The conflicts go with a loop of 600 passes and a fight of 599 changes."}, said)
}
