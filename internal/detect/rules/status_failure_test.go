package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// resource is a custom resource in JSON. Its metadata, if any, begins with a comma.
func resource(kind, metadata, spec string, conditions ...string) string {
	return fmt.Sprintf(`{"apiVersion":"orchard.test/v1","kind":%q,"metadata":{"namespace":"north","name":"quince"%s},"spec":{%s},"status":{"conditions":[%s]}}`+"\n",
		kind, metadata, spec, strings.Join(conditions, ","))
}

func stated(claim, reason, message string, changed time.Duration) string {
	kind, status, _ := strings.Cut(claim, "=")
	return fmt.Sprintf(`{"type":%q,"status":%q,"reason":%q,"message":%q,"lastTransitionTime":%q}`, kind, status, reason, message, logtest.Stamp(changed))
}

// judged gives the incidents in a text as of a time, and the verdict's doubt if it has one.
func judged(t *testing.T, text string, now time.Duration) string {
	t.Helper()
	found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, []byte(text))}, rules.Defaults(), logtest.At(now))
	said := logtest.Incidents(found)
	summary := verdict.Of(verdict.Facts{Now: logtest.At(now), Objects: found.InDoubt, Incidents: found.Incidents}).Summary
	if doubt, has := strings.CutPrefix(summary, "Cannot tell: "); has {
		said = append(said, doubt)
	}
	return strings.Join(said, "; ")
}

func TestWhatStatusAloneTells(t *testing.T) {
	const (
		now     = 30 * time.Hour
		lately  = now - 5*minute
		stalled = "stalled/unknown warning>warning"
		says    = "the status of Tree north/quince says "
		undated = `{"type":"Ready","status":"False","reason":"PruneFailed"}`
		owned   = `,"ownerReferences":[{"apiVersion":"orchard.test/v1","kind":"Tree","name":"quince","controller":true}]`
	)
	tree := func(conditions ...string) string { return resource("Tree", "", "", conditions...) }
	written := func(at time.Duration) string {
		return `,"managedFields":[{"manager":"pruner","subresource":"status","time":"` + logtest.Stamp(at) + `"}]`
	}
	bare, failed := stated("Ready=False", "NoLeaves", "", 0), stated("Ready=False", "Failed", "", time.Hour)
	readyAt := func(at time.Duration) string { return tree(stated("Ready=True", "Pruned", "", at)) }
	for name, test := range map[string]struct{ text, want string }{
		"not ready, turned round":  {tree(stated("NotReady=True", "Frost", "", 0)), stalled},
		"not not ready":            {tree(stated("NotReady=False", "NoErrors", "", 0)), ""},
		"dated by its manager":     {resource("Tree", written(0), "", undated), stalled},
		"written lately":           {resource("Tree", written(lately), "", undated), says + `Ready=False with "PruneFailed".`},
		"not dated at all":         {tree(undated), says + `Ready=False with "PruneFailed".`},
		"failing lately":           {tree(stated("Ready=False", "Dry", "could not water it", lately)), says + `Ready=False with "could not water it".`},
		"degraded":                 {tree(stated("Degraded=True", "", "", 0)), says + "Degraded=True."},
		"an error with no status":  {tree(`{"type":"GraftError","message":"no scion"}`), says + `GraftError=True with "no scion".`},
		"a part that fails":        {tree(stated("Watering=False", "WateringFailing", "", 0)), says + `Watering=False with "WateringFailing".`},
		"long undecided":           {tree(stated("Ready=Unknown", "Budding", "", 0)), says + `Ready=Unknown with "Budding".`},
		"under way":                {tree(stated("Ready=Unknown", "Progressing", "pruning with a timeout of 9m", lately)), ""},
		"waiting":                  {tree(stated("Ready=False", "Creating", "", lately)), ""},
		"good news":                {tree(stated("Degraded=False", "FailuresCleared", "", 0), stated("NoErrors=True", "", "", 0), stated("Standby=False", "NoFailover", "", 0)), ""},
		"a run that failed lately": {tree(stated("Succeeded=False", "Failed", "", lately)), says + `Succeeded=False with "Failed".`},
		"a run of yesterday":       {tree(stated("Succeeded=False", "Failed", "", 0)), ""},
		"paused":                   {resource("Tree", "", `"suspend":true`, failed), ""},

		"no traffic":             {tree(stated("Ready=False", "NoTraffic", "", 0)), ""},
		"asleep by a condition":  {tree(bare, stated("orchard.test/winter=True", "Hibernated", "", 0)), ""},
		"asleep by annotation":   {resource("Tree", `,"annotations":{"orchard.test/hibernation":"on"}`, "", bare), ""},
		"awake by annotation":    {resource("Tree", `,"annotations":{"orchard.test/hibernation":"off"}`, "", bare), stalled},
		"halted":                 {resource("Tree", "", `"runStrategy":"Halted"`, bare), ""},
		"no replicas":            {resource("Tree", "", `"replicas":0`, bare), ""},
		"asleep, yet failing":    {resource("Tree", "", `"replicas":0`, failed), stalled},
		"a replaced attempt":     {resource("GraftRequest", owned, "", failed) + readyAt(2*time.Hour), ""},
		"the latest attempt":     {resource("GraftRequest", owned, "", failed) + readyAt(0), stalled},
		"a child that is no try": {resource("Branch", owned, "", failed) + readyAt(2*time.Hour), stalled},
	} {
		t.Run(name, func(t *testing.T) { logtest.Expect(t, test.want, judged(t, test.text, now)) })
	}
}

func TestAdviceFitsWhatHoldsUpACleanUp(t *testing.T) {
	held := `,"finalizers":["orchard.test/fell"],"deletionTimestamp":"` + logtest.Stamp(0) + `"`
	for failure, want := range map[string]string{
		"BasketNotEmpty":            "empty it",
		"the ladder is in use":      "Detach",
		"deletion protection is on": "switch off",
		"access denied":             "access",
		"secret sap not found":      "Restore",
		"the saw is blunt":          "in the way",
	} {
		text := resource("Tree", held, "", stated("Synced=False", "ReconcileError", failure, minute))
		found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, []byte(text))}, rules.Defaults(), logtest.At(time.Hour))
		if advice := found.Incidents[0].Advice; !strings.Contains(advice, want) {
			t.Errorf("%s: got %q", failure, advice)
		}
	}
}
