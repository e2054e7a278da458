package operators

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAGuessInTrouble(t *testing.T) {
	const (
		crash    = "operator-fault/crash critical>critical"
		panicked = "panic: boom\n\ngoroutine 7 [running]:\nmain.prune()\n\t/src/main.go:9 +0x1d\n"
		informer = "k8s.io/client-go/tools/cache.(*controller).Run(0xc0)\n"
	)
	named, plain := []entry{podOf("kiln-operator-0", "", "", looping)}, []entry{podOf(podA, "", account, looping)}
	for _, c := range []struct {
		name, log, want, says string
		cluster               []entry
		denied, provedByLog   bool
	}{
		{name: "a name", cluster: named, says: "ops/kiln-operator (11 restarts, last exit code 137 OOMKilled). If it is one, name it, as in --operator ops/kiln-operator."},
		{name: "a role", cluster: append([]entry{bound, roleOf("*", "*", "*")}, plain...), says: "ops/pruner (11 restarts"},
		{name: "down", cluster: []entry{podOf("kiln-operator-0", "", "", pulling("-19m"))}, says: "(down: ImagePullBackOff)"},
		{name: "starting", cluster: []entry{podOf("kiln-operator-0", "", "", pulling("-1m"))}},
		{name: "proved by its log", cluster: named, provedByLog: true},
		{name: "a name, and no rights", cluster: named, denied: true, want: crash},
		{name: "a weak name, and no rights", cluster: []entry{podOf("flight-controller-0", "", "", looping)}, denied: true, says: "ops/flight-controller"},
		{name: "a stack", cluster: plain, denied: true, log: panicked + informer, want: crash},
		{name: "an application", cluster: plain, denied: true, log: panicked},
		{name: "another goroutine's stack", cluster: plain, denied: true, log: panicked + "\ngoroutine 8 [select]:\n" + informer},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := finder{unseen: &unseen.List{}, crashes: &Crashes{}, provedByLog: func(model.Workload) bool { return c.provedByLog }}
			for text := range strings.SplitSeq(c.log, "\n") {
				f.crashes.Read(&intake.Record{Text: []byte(text), Frame: record.IsFrame([]byte(text)), Source: source.New(model.Source{Namespace: "ops", Pod: podA})})
			}
			v := viewOf(t, c.cluster)
			v.rolesDenied, v.leasesDenied = c.denied, c.denied
			groups, _ := f.find(v)
			f.weighGuesses(groups, v, logtest.Start)
			found := detect.Analyse("test", []model.Batch{logtest.Parse(t, groups[0].status(logtest.Start, time.Time{}).Line())}, rules.Defaults())
			logtest.Expect(t, c.want, strings.Join(logtest.Incidents(found), ", "))
			if said := strings.Join(f.unseen.Sentences(), " "); !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("unseen is %q, want %q", said, c.says)
			}
		})
	}
}
