package detect_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestMain(m *testing.M) {
	logtest.Seed(60)
	os.Exit(m.Run())
}

const (
	ms     = time.Millisecond
	second = time.Second
	minute = time.Minute
)

var quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}

// story is a log, and the incidents that it must give as of a time.
type story struct {
	name  string
	write func(log *logtest.Log, pod *logtest.Pod)
	rules func(*detect.Rules)
	now   time.Duration
	want  []string
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			log, rules := &logtest.Log{}, detect.DefaultRules()
			s.write(log, log.Pod("pruner", 0))
			if s.rules != nil {
				s.rules(rules)
			}
			found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body())}, rules, logtest.At(s.now))
			expect(t, s.want, verdicts(found))
		})
	}
}

// verdicts gives each incident as "type/cause highest>current", or its ending in place of current.
func verdicts(found model.Findings) (lines []string) {
	for _, i := range found.Incidents {
		lines = append(lines, fmt.Sprintf("%s/%s %s>%s%s", i.Type, i.Cause, i.Severity, i.CurrentSeverity, i.Ending))
	}
	return lines
}

// counts gives each object as "Kind namespace/name reconciles/conflicts/failures".
func counts(found model.Findings) (lines []string) {
	for _, o := range found.Objects {
		lines = append(lines, fmt.Sprintf("%s %d/%d/%d", o.Object, o.Reconciles, o.Conflicts, o.Failures))
	}
	slices.Sort(lines)
	return lines
}

func analyse(t *testing.T, log *logtest.Log) model.Findings {
	t.Helper()
	return detect.Analyse("test", []model.Batch{logtest.Parse(t, log.Body())}, detect.DefaultRules())
}

func analyseText(t *testing.T, lines ...string) model.Findings {
	t.Helper()
	return detect.Analyse("test", []model.Batch{logtest.Parse(t, []byte(strings.Join(lines, "\n")+"\n"))}, detect.DefaultRules())
}

func expect[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func passes(pod *logtest.Pod, step, from, until time.Duration) {
	logtest.Every(step, from, until, func(at time.Duration) { pod.Succeed(at, quince) })
}

// races logs conflicts that each heal on the next pass.
func races(pod *logtest.Pod, step, from, until time.Duration) {
	logtest.Every(step, from, until, func(at time.Duration) {
		pod.Conflict(at, quince)
		pod.Succeed(at+20*ms, quince)
	})
}
