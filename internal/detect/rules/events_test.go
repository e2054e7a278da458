package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// described is kubectl describe of an object whose Synced condition changed at the start.
func described(synced, rows string) string {
	return `Name:         quince
Namespace:    north
API Version:  orchard.test/v1
Kind:         Tree
Status:
  Conditions:
    Last Transition Time:  ` + logtest.Stamp(0) + `
    Message:               the ladder is too short
    Status:                ` + synced + `
    Type:                  Synced
Events:
  Type     Reason  Age  From  Message
  ----     ------  ---  ----  -------
` + rows
}

func coreEvent(name, reason string, count int, first, last time.Duration) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Event","metadata":{"name":%q},"type":"Warning","reason":%q,"message":"no ladder",`+
		`"involvedObject":{"apiVersion":"orchard.test/v1","kind":"Tree","namespace":"north","name":"quince"},`+
		`"count":%d,"firstTimestamp":%q,"lastTimestamp":%q}`+"\n", name, reason, count, logtest.Stamp(first), logtest.Stamp(last))
}

func TestEvents(t *testing.T) {
	const (
		listed  = "LAST SEEN   TYPE      REASON   OBJECT   MESSAGE\n"
		wide    = "NAMESPACE   LAST SEEN   TYPE   REASON   OBJECT   SUBOBJECT   SOURCE   MESSAGE   FIRST SEEN   COUNT   NAME\n"
		stopped = "north  7m  Warning  PruneFailed  tree/quince     pruner  no ladder  50m  12  quince.17a\n"
		failing = "  Warning  PruneFailed  30s (x40 over 50m)  pruner  the ladder is too short\n"
	)
	loop, stale := "error-loop/unknown warning>warning", "status-mismatch/stale warning>warning"
	var singly, rows string
	for i := range 5 {
		at := time.Duration(40+4*i) * minute
		singly += coreEvent(fmt.Sprint("e", i), "PruneFailed", 1, at, at)
		rows += fmt.Sprintf("%dm  Warning  PruneFailed  tree/quince  no ladder\n", 4*i+1)
	}
	for name, test := range map[string]struct {
		text string
		want []string
	}{
		"an object":             {coreEvent("e", "PruneFailed", 5, 40*minute, 55*minute), []string{loop}},
		"a count as text":       {strings.Replace(coreEvent("e", "PruneFailed", 5, 40*minute, 55*minute), `:5,`, `:"5",`, 1), []string{loop}},
		"too few":               {coreEvent("e", "PruneFailed", 4, 40*minute, 55*minute), nil},
		"too brief":             {coreEvent("e", "PruneFailed", 50, 45*minute, 55*minute), nil},
		"stopped":               {coreEvent("e", "PruneFailed", 50, 0, 30*minute), nil},
		"no word of failure":    {coreEvent("e", "LateFrost", 50, 0, 59*minute), nil},
		"five Events of one":    {singly, []string{loop}},
		"one Event, five times": {coreEvent("e", "PruneFailed", 2, 0, 20*minute) + coreEvent("e", "PruneFailed", 3, 0, 40*minute) + coreEvent("e", "PruneFailed", 4, 0, 50*minute), nil},
		"a series": {`{"apiVersion":"events.k8s.io/v1","kind":"Event","metadata":{"name":"e"},"type":"Warning","reason":"PruneFailed","note":"no ladder",` +
			`"regarding":{"kind":"Tree","namespace":"north","name":"quince"},"eventTime":"` + logtest.Stamp(5*minute) +
			`","series":{"count":90,"lastObservedTime":"` + logtest.Stamp(35*minute) + `"}}`, []string{loop}},
		"get events":                {listed + rows, []string{loop}},
		"kubectl events":            {listed + "2m (x9 over 1d2h)  Warning  PruneFailed  Tree/sloe  rare\n2m (x9 over 31m)  Warning  PruneFailed  Tree/quince  no ladder\n", []string{loop}},
		"wide":                      {wide + "north  2m  Warning  PruneFailed  tree/quince     pruner  no ladder  31m  9  quince.17a\n", []string{loop}},
		"a pod":                     {wide + "north  2m  Warning  FailedMount  pod/quince     kubelet, n1  no disk  31m  9  quince.17a\n", nil},
		"described":                 {described("False", failing), []string{loop}},
		"by the condition":          {described("False", "  Warning  LateFrost  30s (x40 over 50m)  pruner  too cold\n"), []string{loop}},
		"a deprecation":             {described("True", "  Warning  InvalidField  30s (x40 over 50m)  pruner  spec.graft is deprecated\n"), nil},
		"status hides it":           {described("True", failing), []string{loop, stale}},
		"a later success":           {described("True", "  Warning  PruneFailed  9m (x40 over 50m)  pruner  no ladder\n  Normal  Synced  2m  pruner  done\n"), nil},
		"a later step":              {wide + stopped + "north  2m  Normal  GraftVerified  tree/quince     pruner  fine  2m  1  quince.18a\n", nil},
		"the step is listed first":  {wide + "north  2m  Normal  Updated  tree/quince     pruner  fine  2m  1  quince.18a\n" + stopped, nil},
		"a step of every pass":      {wide + stopped + "north  2m  Normal  Updated  tree/quince     pruner  fine  50m  13  quince.18a\n", []string{loop}},
		"a step of the last pass":   {wide + stopped + "north  6m50s  Normal  Updated  tree/quince     pruner  fine  6m50s  1  quince.18a\n", []string{loop}},
		"no good step":              {wide + stopped + "north  2m  Normal  GraftNotReady  tree/quince     pruner  soon  2m  1  quince.18a\n", []string{loop}},
		"a step that status denies": {described("False", "  Warning  PruneFailed  7m (x12 over 50m)  pruner  no ladder\n  Normal  Updated  2m  pruner  fine\n"), []string{loop}},
		"no metrics yet":            {wide + "north  2m  Warning  FailedGetResourceMetric  horizontalpodautoscaler/quince     hpa  none  44m  6  quince.17a\n", nil},
		"a success between":         {described("True", failing+"  Normal  Synced  2m  pruner  done\n"), nil},
		"status is left behind": {
			described("False", "  Warning  PruneFailed  40m  pruner  the ladder is too short\n  Normal  Pruned  5m  pruner  Pruned successfully\n"), []string{stale},
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, []byte(test.text))}, rules.Defaults(), logtest.At(time.Hour))
			logtest.Expect(t, test.want, logtest.Incidents(found))
			if len(found.Objects) > 0 {
				t.Errorf("Events were counted: %+v", found.Objects)
			}
		})
	}
}

func TestAWarningWithNoCountIsADoubt(t *testing.T) {
	for rows, want := range map[string]bool{
		"2m  Warning  PruneFailed  tree/quince  no ladder\n":                                        true,
		"2m  Warning  PruneFailed  Tree/quince  no ladder\n":                                        false,
		"40m  Warning  PruneFailed  tree/quince  no ladder\n":                                       false,
		"9m  Warning  PruneFailed  tree/quince  no ladder\n2m  Normal  Synced  tree/quince  done\n": false,
	} {
		said := judged(t, "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n"+rows, time.Hour)
		if strings.Contains(said, "-o wide") != want {
			t.Errorf("%q: got %q", rows, said)
		}
	}
}
