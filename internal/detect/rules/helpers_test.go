package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const (
	ms     = time.Millisecond
	second = time.Second
	minute = time.Minute
)

var quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}

// scenario is a log, and the incidents that it must give as of a time.
type scenario struct {
	name   string
	write  func(log *logtest.Log, pod *logtest.Pod)
	config func(*rules.Config)
	now    time.Duration
	want   []string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			log, config := &logtest.Log{}, rules.Defaults()
			s.write(log, log.Pod("pruner", 0))
			if s.config != nil {
				s.config(config)
			}
			found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body())}, config, logtest.At(s.now))
			logtest.Expect(t, s.want, logtest.Incidents(found))
		})
	}
}

func analyseText(t *testing.T, lines ...string) model.Findings {
	t.Helper()
	return detect.Analyse("test", []model.Batch{logtest.Parse(t, []byte(strings.Join(lines, "\n")+"\n"))}, rules.Defaults())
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
