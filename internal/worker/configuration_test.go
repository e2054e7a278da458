package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// startWith starts a replica with a configuration file, and lets it do the evaluating.
func (r *fixture) startWith(t *testing.T, name, file string) (*ConfigWatch, *observer.ObservedLogs) {
	t.Helper()
	settings, err := config.Parse([]byte(file))
	must(t, err)
	core, logged := observer.New(zap.WarnLevel)
	r.Worker = New(r.Store, Options{Rules: settings.Rules, Logger: zap.New(core)})
	watch := r.WatchConfig(store.Replica{Name: name, Digest: settings.Digest})
	must(t, watch.Check(r.ctx))
	return watch, logged
}

func stalledFixture(t *testing.T) *fixture {
	t.Helper()
	r := newFixture(t)
	r.send(t, "east", written(func(pod *logtest.Pod) { pod.Fail(0, quince, "terminal error: the ladder is too short") }))
	logtest.Expect(t, model.StateOpen, only(t, r.at(t, time.Hour, "east")).State)
	return r
}

func TestAChangedFileAppliesToOpenIncidentsAtStart(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"{name: quince}", "{type: stalled}", "{error: ladder is}"} {
		r := stalledFixture(t)
		r.offset.Store(int64(48 * time.Hour))
		must(t, r.ApplyRetention(r.ctx))
		r.startWith(t, "a", "ignore: ["+rule+"]")
		if found := r.at(t, 48*time.Hour, "east"); len(found.Incidents)+len(found.Problems) > 0 {
			t.Errorf("%s left %+v", rule, found)
		}
		r.startWith(t, "a", "")
		logtest.Expect(t, model.StateOpen, only(t, r.at(t, 48*time.Hour, "east")).State)
	}
}

func TestARollingUpdateWarnsAndEndsWithTheNewFileApplied(t *testing.T) {
	t.Parallel()
	r := stalledFixture(t)
	r.at(t, 2*time.Hour, "east") // By now it is evaluated only every few minutes.
	old, oldLog := r.startWith(t, "old", "")
	_, twinLog := r.startWith(t, "twin", "# the same")
	logtest.Expect(t, 0, twinLog.Len())
	updated, newLog := r.startWith(t, "new", "ignore: [{type: stalled}]")
	must(t, old.Check(r.ctx))
	must(t, old.Check(r.ctx))
	logtest.Expect(t, 1, oldLog.FilterField(zap.Strings("others", []string{"new"})).Len())
	logtest.Expect(t, 1, newLog.FilterField(zap.Strings("others", []string{"old", "twin"})).Len())

	r.Worker = old.worker
	only(t, r.at(t, 2*time.Hour, "east"))
	must(t, r.CheckOut(r.ctx, old.self))
	r.Worker = updated.worker
	later := 2*time.Hour + 2*store.ReplicaTimeout // The twin was killed.
	only(t, r.at(t, later, "east"))
	must(t, updated.Check(r.ctx))
	logtest.Expect(t, 0, len(r.at(t, later, "east").Incidents))
}

func TestAControllerThatMatchesNothingIsWarnedOfOnce(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	watch, logged := r.startWith(t, "a", "controllers: {tree: {}, tre: {}}")
	logtest.Expect(t, 0, logged.Len())
	r.send(t, "east", written(func(pod *logtest.Pod) { pod.Succeed(0, quince) }))
	r.at(t, time.Minute, "east")
	must(t, watch.Check(r.ctx))
	must(t, watch.Check(r.ctx))
	if all := logged.All(); len(all) != 1 || !strings.Contains(fmt.Sprint(all[0].ContextMap()), `[controllers: "tre" matches no controller that was seen (tree)]`) {
		t.Errorf("logged %+v", all)
	}
}
