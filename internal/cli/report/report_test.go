package report_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func minute(n int) model.Time { return model.At(time.Date(2026, 5, 4, 12, n, 0, 0, time.UTC)) }

func kiln(name string) model.Object {
	return model.Object{Type: model.Type{Kind: "Kiln"}, Key: model.Key{Namespace: model.Stated("pottery"), Name: name}}
}

func sources(read model.Reading) []coverage.Source {
	return []coverage.Source{
		coverage.Describe("default", model.Workload{Name: "kiln-operator"}, read),
		coverage.Describe("default", model.Workload{Name: "shop-front"}, model.Reading{Lines: 7}),
	}
}

func healthy() report.Report {
	return report.Report{
		Findings: model.Findings{Objects: []model.ObjectSummary{
			{Object: kiln("east"), Counts: model.Counts{Reconciles: 9}, LastSeen: minute(20)},
		}},
		Sources: sources(model.Reading{Lines: 9121, Used: 9000, Understood: 9100, PassLines: 8000, Formats: []model.FormatLines{{Format: "zap-json", Lines: 9100}}}),
		Input:   report.Input{Files: 2, Records: model.Outcomes{Used: 9000, Ignored: 120, Malformed: 1}, FirstSeen: minute(0), LastSeen: minute(20)},
	}
}

// troubled has one bug on 500 objects, a fight that is over, and harmless conflicts.
func troubled() report.Report {
	r := healthy()
	r.Objects = nil
	for i := range 500 {
		object, passes := kiln(fmt.Sprint("batch-", i)), int64(7200-10*i)
		r.Objects = append(r.Objects, model.ObjectSummary{Object: object, Counts: model.Counts{Reconciles: passes, Writes: int64(i % 250)}, LastSeen: minute(20)})
		r.Incidents = append(r.Incidents, model.Incident{
			Problem: 1, Type: rules.TypeHotLoop, Cause: rules.CauseUnknown, State: model.StateOpen,
			Severity: model.SeverityCritical, CurrentSeverity: model.SeverityCritical,
			Object: object, Operator: "kiln-operator", Controller: "kiln", FirstSeen: minute(0), LastSeen: minute(20),
			Count: passes, PerMinute: new(float64(passes) / 20),
			Summary: "It is reconciled without pause.", Advice: "Look for a write that each pass makes.",
			Observed: []string{"The log shows pass after pass."}, Inferred: []string{"Each pass wakes the next."},
			Missing: []string{"An audit log would show the writes."}, Fix: "Write only what differs.",
		})
	}
	r.Incidents = append(r.Incidents, model.Incident{
		Problem: 2, Type: rules.TypeConflict, Cause: rules.CauseCompetingWriter, Severity: model.SeverityWarning,
		State: model.StateResolved, Ending: model.EndedRecovered, Object: kiln("west"), Controller: "glaze",
		FirstSeen: minute(1), LastSeen: minute(7), Count: 88, Writers: []string{"glaze", "thermostat"},
		Site: "internal/glaze/apply.go:61", Summary: "Two controllers write it.", Advice: "Give the field one owner.",
	})
	for i, operator := range []model.OrNull{"clay-operator", "clay-operator", ""} {
		r.Incidents = append(r.Incidents, model.Incident{
			Problem: model.ID(3 + i), Type: rules.TypeConflict, Severity: model.SeverityInfo, State: model.StateResolved,
			Object: kiln(fmt.Sprint("small-", i)), Operator: operator, Count: 2, Retried: operator != "",
		})
	}
	const glaze, fired = "registry.example/glaze:v1.4.2", "registry.example/kiln:v0.9.0"
	r.Problems = []model.Problem{
		{ID: 2, Images: []string{glaze}, FirstSeenIn: glaze, GoneSince: &model.ImageRun{Image: "registry.example/glaze:v1.4.3", Passes: 2000}},
		{ID: 1, Images: []string{fired}, FirstSeenIn: fired},
	}
	own, shared := &r.Incidents[501], &r.Incidents[502]
	own.Cause, own.Inferred = rules.CauseStaleCache, []string{"It healed at once."}
	shared.Cause, shared.Writers = rules.CauseCompetingWriter, []string{"system:serviceaccount:pottery:wheel", "potter"}
	return r
}

func text(t *testing.T, r report.Report, screen report.Screen) string {
	t.Helper()
	var out strings.Builder
	if err := report.Text(&out, r, screen); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextMatchesGoldenFiles(t *testing.T) {
	for name, r := range map[string]report.Report{"healthy": healthy(), "troubled": troubled(), "nothing": {}} {
		got, path := text(t, r, report.Screen{Width: 80}), filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestWhatCouldNotBeSeenIsNeverOK(t *testing.T) {
	for reason, blind := range map[string]func(*report.Report){
		"Not read to the end: cut.gz": func(r *report.Report) { r.Input.Incomplete = []string{"cut.gz"} },
		"a hot loop would go unseen":  func(r *report.Report) { r.Sources = sources(model.Reading{Lines: 1, Used: 1}) },
		"no rate is known":            func(r *report.Report) { r.Sources = sources(model.Reading{Used: 1, Untimed: 1}) },
		"lower bounds":                func(r *report.Report) { r.Sources = sources(model.Reading{Used: 1, PassLines: 1, SampledSeconds: 9}) },
	} {
		r := healthy()
		blind(&r)
		if got := text(t, r, report.Screen{}); !strings.HasPrefix(got, "UNKNOWN") || !strings.Contains(got, reason) {
			t.Errorf("want UNKNOWN because %q, got:\n%s", reason, got)
		}
	}
}

func TestTextFitsTheScreenAndColourChangesNothingElse(t *testing.T) {
	r := troubled()
	r.Objects[0].Name = strings.Repeat("窯", 80)
	for width := 40; width <= 120; width += 5 {
		plain, coloured := text(t, r, report.Screen{Width: width}), text(t, r, report.Screen{Width: width, Colour: true})
		if coloured == plain || ansi.Strip(coloured) != plain {
			t.Fatalf("width %d: want the same text with colour:\n%s", width, coloured)
		}
		for line := range strings.Lines(plain) {
			if ansi.StringWidth(line) > width {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
}

func TestControlCharactersNeverGetOut(t *testing.T) {
	const hostile = "a\x1b[2J\a\r\x7f\u009b\u202e\U000e0041z"
	r := troubled()
	r.Objects[0].Name, r.Input.Incomplete = hostile, []string{hostile}
	for i := range r.Incidents {
		in := &r.Incidents[i]
		in.Object.Kind, in.Operator, in.Site, in.Summary, in.Advice, in.Writers = hostile, hostile, hostile, hostile, hostile, []string{hostile}
		in.Fix, in.Observed, in.Inferred, in.Missing = hostile, in.Writers, in.Writers, in.Writers
	}
	var encoded strings.Builder
	if err := report.JSON(&encoded, r); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{text(t, r, report.Screen{}), encoded.String()} {
		if at := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && format.Hidden(r) }); at >= 0 {
			t.Errorf("control character after %q", out[max(0, at-40):at])
		}
	}
	var decoded report.Report
	if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || decoded.Objects[0].Name != hostile {
		t.Errorf("the name did not survive JSON: error %v", err)
	}
}

func TestJSONListsAreNeverNull(t *testing.T) {
	for _, r := range []report.Report{{}, troubled()} {
		var out strings.Builder
		if err := report.JSON(&out, r); err != nil {
			t.Fatal(err)
		}
		for _, list := range []string{"objects", "incidents", "problems", "incomplete", "writers", "images", "observed", "inferred", "missing"} {
			if strings.Contains(out.String(), `"`+list+`": null`) {
				t.Errorf("%s is null", list)
			}
		}
	}
}
