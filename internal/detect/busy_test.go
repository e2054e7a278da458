package detect_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// scanned is a scan in which one object is written at a steady pace, some times each pass.
type scanned struct {
	length, every, until time.Duration
	writer               string
	extraWrites          int
}

func (s scanned) analyse(t *testing.T, config *rules.Config) model.Findings {
	t.Helper()
	var tracker snapshot.Tracker
	var lines []byte
	began := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	for after := time.Duration(0); after <= s.until; after += s.every {
		for n := range 1 + s.extraWrites {
			at := began.Add(after + time.Duration(n)*time.Millisecond)
			record, err := tracker.ObserveLive(fmt.Appendf(nil, `{"apiVersion":"farm.test/v1","kind":"Tree","metadata":{"name":"plum","namespace":"north",
				"managedFields":[{"manager":%q,"time":%q,"fieldsV1":{"f:status":{}}}]},"status":{"seen":"%d"}}`, s.writer, at.Format(time.RFC3339), at.UnixNano()), model.At(at))
			if err != nil {
				t.Fatal(err)
			}
			record.Taken = model.At(at)
			lines = append(append(lines, record.Line()...), '\n')
		}
	}
	end := model.At(began.Add(s.length))
	lines = append(append(lines, heartbeat.Line(model.Heartbeat{Began: model.At(began), At: end})...), '\n')
	return detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, lines)}, config, end)
}

func TestAScanThatEndsDuringFastWritesCannotTell(t *testing.T) {
	const s = time.Second
	slow := scanned{90 * s, s, 90 * s, "grafter", 0}
	for name, test := range map[string]struct {
		scanned
		configure func(*rules.Config)
		busy      bool
	}{
		"a slow loop":         {scanned: slow, busy: true},
		"a short scan":        {scanned: scanned{30 * s, s / 4, 30 * s, "grafter", 0}, busy: true},
		"a very short scan":   {scanned: scanned{6 * s, s, 6 * s, "grafter", 0}, busy: true},
		"a proved loop":       {scanned: scanned{110 * s, s, 110 * s, "grafter", 0}},
		"just at the rate":    {scanned: scanned{90 * s, 2*s - time.Millisecond, 90 * s, "grafter", 0}},
		"a poller":            {scanned: scanned{91 * s, 10 * s, 90 * s, "grafter", 11}},
		"a finished burst":    {scanned: scanned{30 * s, s / 4, 25 * s, "grafter", 0}},
		"a rollout":           {scanned: scanned{30 * s, s / 4, 30 * s, "kube-controller-manager", 0}},
		"a higher threshold":  {scanned: slow, configure: func(c *rules.Config) { c.Thresholds.HotLoop.PerMinute = 100 }},
		"an ignored object":   {scanned: slow, configure: func(c *rules.Config) { c.Ignore = []rules.Ignore{{Kind: "Tree"}} }},
		"an ignored operator": {scanned: slow, configure: func(c *rules.Config) { c.Ignore = []rules.Ignore{{Operator: "graft*"}} }},
	} {
		config := rules.Defaults()
		if test.configure != nil {
			test.configure(config)
		}
		got := verdict.Of(verdict.Facts{Busy: test.analyse(t, config).Busy})
		if (got.State == verdict.Unknown) != test.busy {
			t.Errorf("%s: got %+v", name, got)
		}
		for _, want := range []string{"Tree north/plum", "grafter", "status.seen", "--for"} {
			if test.busy && !strings.Contains(got.Summary, want) {
				t.Errorf("%s: no %q in %q", name, want, got.Summary)
			}
		}
	}
}

func TestAShortScanGivesTheTrueRate(t *testing.T) {
	rows := scanned{4 * time.Second, time.Second / 3, 4 * time.Second, "grafter", 0}.analyse(t, rules.Defaults()).MostWritten
	if len(rows) != 1 || rows[0].PerMinute != 180 {
		t.Errorf("got %+v", rows)
	}
}
