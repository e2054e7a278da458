package detect_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// lettered gives a name with no digits, which a message's wording would leave out.
func lettered(i int) string {
	return "saw-" + strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, strconv.Itoa(i))
}

func TestManyControllersAreCountedAndNeverMergedIntoALoop(t *testing.T) {
	const controllers = 1500
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for i := range controllers {
		pod.Controller = lettered(i)
		pod.Begin(time.Duration(i)*200*ms, quince)
	}
	found := logtest.Analyse(t, log)
	logtest.Expect(t, nil, logtest.Incidents(found))
	logtest.Expect(t, []string{"(others) north/quince 476/0/0", "Tree north/quince 1024/0/0"}, logtest.Counts(found))
	logtest.Expect(t, map[string]int64{"signatures": 1, "controllers": 1}, found.LimitHits)
}

func TestASignatureSetStopsGrowing(t *testing.T) {
	var signatures identity.SignatureSet
	var reached limit.Set
	for i := range 20_000 {
		name := lettered(i)
		signatures.Admit([]model.Observation{{Signature: model.NewLineSignature(model.LineSignature{
			Action: model.Action(i % 15), HasPass: i%2 == 0, Operator: name, Controller: name, Phrase: name, Type: model.Type{Kind: model.OrNull(name)},
		})}}, &reached)
	}
	logtest.Expect(t, 1024+15*2, len(signatures))
	logtest.Expect(t, limit.Signatures, reached)
}

func TestEachLimitIsCounted(t *testing.T) {
	times := func(n int, write func(i int, at time.Duration)) {
		for i := range n {
			write(i, time.Duration(i)*ms)
		}
	}
	logs := map[string]func(*logtest.Log, *logtest.Pod){
		"signatures": func(_ *logtest.Log, pod *logtest.Pod) {
			times(300, func(i int, at time.Duration) {
				pod.Line(at, "info", "Reconciling", "controller", "tree", "logger", lettered(i), "request", "north/quince")
			})
		},
		"namespaces": func(_ *logtest.Log, pod *logtest.Pod) {
			times(1100, func(i int, at time.Duration) {
				pod.Begin(at, logtest.Object{Kind: fmt.Sprint("Tree", i), Namespace: fmt.Sprint("field-", i), Name: "quince"})
			})
			pod.BareConflict(0, quince)
		},
		"controllers": func(_ *logtest.Log, pod *logtest.Pod) {
			times(130, func(i int, at time.Duration) { pod.Controller = lettered(i); pod.Begin(at, quince) })
		},
		"pods": func(_ *logtest.Log, pod *logtest.Pod) {
			times(5, func(i int, at time.Duration) { pod.Name = fmt.Sprint("pruner-", i); pod.Begin(at, quince) })
		},
		"phrases": func(_ *logtest.Log, pod *logtest.Pod) {
			times(40, func(i int, at time.Duration) {
				pod.Line(at, "error", "No water for "+lettered(i), "controller", "tree", "request", "north/quince")
			})
		},
		"pass_ids": func(_ *logtest.Log, pod *logtest.Pod) {
			times(4200, func(_ int, at time.Duration) { pod.Begin(at/10, quince) })
		},
		"echoes": func(_ *logtest.Log, pod *logtest.Pod) {
			times(10, func(_ int, at time.Duration) { pod.Conflict(at, quince) })
		},
		"unpaired": func(log *logtest.Log, _ *logtest.Pod) {
			client := log.Client("mower")
			times(130, func(i int, at time.Duration) { client.Pod = fmt.Sprint("mower-", i%4); client.Lose(at*300, quince) })
			times(130, func(i int, at time.Duration) { client.Pod = fmt.Sprint("mower-", 4+i%4); client.Lose(at*300, quince) })
		},
		"writers": func(log *logtest.Log, _ *logtest.Pod) {
			times(9, func(i int, at time.Duration) { log.Client(fmt.Sprint("mower-", i)).Update(at, quince) })
		},
		"incidents": func(_ *logtest.Log, pod *logtest.Pod) {
			times(14, func(_ int, at time.Duration) {
				pod.Line(at*2000, "error", "Observed a panic", append(pod.Begin(at*2000, quince), "panic", "nil map")...)
				pod.Succeed(at*2000+second, quince)
			})
		},
	}
	for _, name := range (limit.All &^ (limit.Replay | limit.Round)).Names() { // Package worker tests those two.
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			logs[name](log, log.Pod("pruner", 0))
			logtest.Expect(t, int64(1), logtest.Analyse(t, log).LimitHits[name])
		})
	}
}

func TestOrdinaryTroubleReachesNoLimit(t *testing.T) {
	log := &logtest.Log{}
	for release := range 10 {
		pod, from := log.Pod("pruner", 0), time.Duration(release)*2*minute
		pod.Name, pod.Image = fmt.Sprint("pruner-", release), fmt.Sprint("pruner:v", release)
		logtest.Every(second, from, from+2*minute, func(at time.Duration) { pod.Conflict(at, quince); pod.Succeed(at+20*ms, quince) })
	}
	logtest.Expect(t, nil, logtest.Analyse(t, log).LimitHits)
}
