package report_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestMostWrittenObjectsAreInEveryOutput(t *testing.T) {
	r := healthy()
	r.MostWritten = []model.WrittenObject{
		{Object: kiln("east"), Writer: "stoker", OtherWriter: "damper", Field: "status.checkedAt", Writes: 1200, PerMinute: 600},
		{Object: kiln("west"), Field: "spec.a|b\x1b[2J", Writes: 9, PerMinute: 6},
	}
	var text, markdown, json strings.Builder
	for _, err := range []error{report.Text(&text, r, report.Screen{}), report.Markdown(&markdown, r), report.JSON(&json, r)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for output, wanted := range map[string][]string{
		text.String():     {"1,200   10/s  Kiln pottery/east, by stoker and damper, in status.checkedAt\n", "9  6/min  Kiln pottery/west, in spec.a|b"},
		markdown.String(): {"| stoker and damper | `status.checkedAt` | 1,200 | 10/s |\n", "| - | `spec.a\\|b"},
		json.String():     {`"most_written": [`, `"per_minute": 600`},
	} {
		for _, want := range wanted {
			if !strings.Contains(output, want) || strings.Contains(output, "\x1b") {
				t.Errorf("want %q and no escape sequence in:\n%s", want, output)
			}
		}
	}
}

func TestNewsTellsOfAProblemOnceUnlessItGetsWorse(t *testing.T) {
	var news report.News
	r := healthy()
	for _, step := range []struct {
		severity model.Severity
		want     string
	}{
		{model.SeverityInfo, ""},
		{model.SeverityWarning, "WARNING   Hot loop on Kiln pottery/east\n"},
		{model.SeverityWarning, ""},
		{model.SeverityCritical, "CRITICAL  Hot loop on Kiln pottery/east\n"},
		{model.SeverityWarning, ""},
	} {
		r.Incidents = []model.Incident{{Type: "hot-loop", Problem: 1, Object: kiln("east"), State: model.StateOpen, Severity: step.severity, CurrentSeverity: step.severity}}
		if got := news.Since(r, report.Screen{}); got != step.want {
			t.Errorf("at %s the news is %q, want %q", step.severity, got, step.want)
		}
	}
}

func TestAScanSaysHowItCouldHaveSeenMore(t *testing.T) {
	const short, noOperator = "A scan of under a minute", "Name one with --operator"
	scan := func(beat model.Heartbeat) coverage.Source {
		return coverage.Describe("default", model.Workload{Name: "scan"}, model.Reading{
			Lines: 1, Understood: 1, Formats: []model.FormatLines{{Format: model.FormatHeartbeat, Lines: 1}}, Heartbeat: &beat,
		})
	}
	for want, sources := range map[string][]coverage.Source{
		short:                {healthy().Sources[0], scan(model.Heartbeat{Began: minute(20), At: minute(20), ReadsLogs: true})},
		"in a scan of 2 min": {healthy().Sources[0], scan(model.Heartbeat{Began: minute(18), At: minute(20), ReadsLogs: true})},
		noOperator:           {scan(model.Heartbeat{Began: minute(18), At: minute(20)})},
		"not list pods":      {scan(model.Heartbeat{Began: minute(18), At: minute(20), Unseen: []string{"May not list pods."}})},
	} {
		r := healthy()
		r.Sources, r.Input.Files = sources, 1
		var text strings.Builder
		if err := report.Text(&text, r, report.Screen{}); err != nil {
			t.Fatal(err)
		}
		for _, sentence := range []string{want, short, noOperator} {
			if strings.Contains(text.String(), sentence) != (sentence == want) {
				t.Errorf("want only %q, but %q is wrong in:\n%s", want, sentence, &text)
			}
		}
	}
}

func TestAScanThatFoundNothingDoesNotBlameALog(t *testing.T) {
	r := report.Report{Sources: []coverage.Source{coverage.Describe("default", model.Workload{Name: "scan"}, model.Reading{
		Lines: 1, Understood: 1, Formats: []model.FormatLines{{Format: model.FormatHeartbeat, Lines: 1}},
		Heartbeat: &model.Heartbeat{Began: minute(18), At: minute(20)},
	})}}
	var text strings.Builder
	if err := report.Text(&text, r, report.Screen{}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), "Check the context and the namespace") || strings.Contains(text.String(), "own log") {
		t.Errorf("the advice does not fit a scan:\n%s", &text)
	}
}

func TestAScansProblemsComeBeforeMostOfWhatItMissed(t *testing.T) {
	r := healthy()
	r.Input.Files, r.Busy = 1, []model.BusyObject{{Object: kiln("west"), Writer: "stoker", Field: "status.heat", PerMinute: 60}}
	r.Sources = append(r.Sources, coverage.Source{Kind: coverage.Snapshot, Scan: &model.Heartbeat{Unseen: []string{"May not list pods.", "May not list events.", "May not list roles."}}})
	r.Incidents = []model.Incident{{Type: "hot-loop", Problem: 1, Object: kiln("east"), State: model.StateOpen, Severity: model.SeverityWarning, CurrentSeverity: model.SeverityWarning}}
	var text strings.Builder
	if err := report.Text(&text, r, report.Screen{}); err != nil {
		t.Fatal(err)
	}
	rest := text.String()
	for _, want := range []string{"still open when the scan ended", "list pods", "more notes", "Hot loop on", "list events", "list roles", "pottery/west was still being written"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, &text)
		}
	}
	if unseen := r.Verdict().Unseen; len(unseen) < 4 {
		t.Errorf("the verdict has only %q", unseen)
	}
}
