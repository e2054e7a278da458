package report_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// wantAll ignores where lines wrap.
func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func clusterSource(format string) coverage.Source {
	return coverage.Describe("default", model.Workload{Name: "dump"},
		model.Reading{Lines: 5, Used: 5, Understood: 5, Formats: []model.FormatLines{{Format: format, Lines: 5}}})
}

func TestClusterEvidenceAloneIsNeitherUnreadNorHealthy(t *testing.T) {
	for format, read := range map[string]string{model.FormatAudit: "Read 5 audit events", model.FormatSnapshot: "Read 5 snapshots"} {
		r := report.Report{Sources: []coverage.Source{clusterSource(format)}}
		got := text(t, r, report.Screen{})
		wantAll(t, got, "UNKNOWN Nothing harmful was seen", "No operator's log", read)
		if !r.Recognised() || strings.Contains(got, "recognised") {
			t.Errorf("%s reads as unrecognised:\n%s", format, got)
		}
	}
}

func TestStatusIsSaidToBeUncheckedUntilASnapshotIsRead(t *testing.T) {
	r := healthy()
	wantAll(t, text(t, r, report.Screen{}), "status was not checked")
	r.Sources = append(r.Sources, clusterSource(model.FormatSnapshot))
	if got := text(t, r, report.Screen{}); !strings.HasPrefix(got, "OK") || strings.Contains(got, "status was") {
		t.Errorf("want a plain OK:\n%s", got)
	}
}

func TestHeadlineHoldsOnlyWhatEarnedItsBadge(t *testing.T) {
	r := healthy()
	add := func(kind model.IncidentType, severity model.Severity, name string) {
		r.Incidents = append(r.Incidents, model.Incident{
			Problem: model.ID(len(r.Incidents)), Type: kind, State: model.StateOpen, Severity: severity, CurrentSeverity: severity, Object: kiln(name),
		})
	}
	add(rules.TypeErrorLoop, model.SeverityInfo, "a")
	wantAll(t, text(t, r, report.Screen{}), "OK Nothing harmful")
	add(rules.TypeStatusMismatch, model.SeverityWarning, "b")
	add(rules.TypeStatusMismatch, model.SeverityWarning, "c")
	add(rules.TypeStalled, model.SeverityWarning, "c")
	add(rules.TypeHotLoop, model.SeverityCritical, "d")
	wantAll(t, text(t, r, report.Screen{}), "CRITICAL 1 hot loop on 1 object, still open", "Warning: 2 status mismatches and 1 stall on 2 objects.")
}

func TestMarkdownReportsOnlyWhatDidHarm(t *testing.T) {
	markdown := func(r report.Report) string {
		var out strings.Builder
		if err := report.Markdown(&out, r); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	r := troubled()
	r.Problems = []model.Problem{
		{ID: 1, Type: rules.TypeHotLoop, Severity: model.SeverityCritical, Objects: 500},
		{ID: 2, Type: rules.TypeConflict, Severity: model.SeverityWarning, Objects: 1},
		{ID: 3, Type: rules.TypeConflict, Severity: model.SeverityInfo, Objects: 1},
	}
	got := markdown(r)
	wantAll(t, got, "# Hot loop on 500 objects", "--- # Lasting conflict on Kiln `pottery/west`")
	if strings.Contains(got, "small-0") {
		t.Errorf("a harmless conflict is reported as a bug:\n%s", got)
	}
	r.Incidents, r.Problems = r.Incidents[501:], r.Problems[2:]
	wantAll(t, markdown(r), "# No bug to report", "clay-operator: 4 conflicts on 2 objects.", "status was not checked")
	wantAll(t, markdown(report.Report{}), "no sign of health")
}

func TestAnOperatorIsNotCountedAsAnObject(t *testing.T) {
	r := healthy()
	r.Incidents = []model.Incident{{
		Type: rules.TypeOperatorFault, State: model.StateOpen, Severity: model.SeverityWarning, CurrentSeverity: model.SeverityWarning,
		Object: model.Object{Type: model.Type{Kind: model.OperatorKind}, Key: model.Key{Name: "kilns"}},
	}}
	wantAll(t, text(t, r, report.Screen{}), "WARNING 1 operator fault, still open", "Operator fault in kilns")
}
