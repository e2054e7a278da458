package evidence_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/cli/evidence"
	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const declined = `{"level":"error","ts":"TIME","msg":"card declined","name":"ada","namespace":"north"}`

var (
	known = logs.Container{Namespace: "mill", Pod: "loom-0"}
	guess = logs.Container{Namespace: "mill", Pod: "dyer-0", Guess: true}
)

func TestAGuessStaysOutUntilItIsProved(t *testing.T) {
	for name, prove := range map[string]func(*evidence.Buffer){
		"by its log":     func(b *evidence.Buffer) { b.Add(pass(dyer, 20_000)) },
		"by the cluster": func(b *evidence.Buffer) { b.Expect([]logs.Container{{Namespace: "mill", Pod: "dyer-0"}}) },
	} {
		t.Run(name, func(t *testing.T) {
			missed := new(unseen.List)
			kept := evidence.NewBuffer(parse.Options{}, 1<<20, missed)
			kept.Expect([]logs.Container{known, guess})
			kept.Add(pass(loom, 0))
			for second := range 10_000 {
				kept.Add(line(dyer, second, declined))
			}
			text, _ := read(t, kept)
			logtest.Expect(t, []any{true, false, 0, []string{"mill/dyer"}},
				[]any{strings.Contains(text, "twill"), strings.Contains(text, "dyer"), len(missed.Sentences()), kept.LeftOut()})

			prove(kept)
			text, _ = read(t, kept)
			logtest.Expect(t, []bool{true, true, true}, []bool{
				kept.Proved(dyer.Workload()), strings.Contains(text, "card declined"), strings.Contains(strings.Join(missed.Sentences(), ""), "More came from dyer-0"),
			})
		})
	}
}

func TestAQuietOperatorLeavesADoubt(t *testing.T) {
	named := guess
	named.NamedAsOperator = true
	for name, c := range map[string]struct {
		containers []logs.Container
		line       string
	}{
		"its name":     {[]logs.Container{known, named}, declined},
		"no other log": {[]logs.Container{guess}, declined},
		"its errors": {[]logs.Container{known, guess},
			`E0504 12:00:00.000001       1 reflector.go:150] Failed to watch *v1.Pod: pods is forbidden: User "system:serviceaccount:mill:dyer" cannot list resource "pods"`},
	} {
		missed := new(unseen.List)
		kept := evidence.NewBuffer(parse.Options{}, evidence.DefaultBudget, missed)
		kept.Expect(c.containers)
		kept.Add(line(dyer, 0, c.line))
		if text, _ := read(t, kept); text != "" || !strings.Contains(strings.Join(missed.Sentences(), ""), "log of 1 workload") {
			t.Errorf("%s: the evidence is %q, and unseen %q", name, text, missed.Sentences())
		}
		kept.Add(pass(dyer, 1))
		logtest.Expect(t, 0, len(missed.Sentences()))
	}
}
