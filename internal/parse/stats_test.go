package parse_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func TestSourceStats(t *testing.T) {
	got := parseLines(
		jsonLine("info", "Starting workers", `"controller":"kite"`),
		jsonLine("info", "Checking the string", kitePass),
		jsonLine("error", "Reconciler error", kitePass),
		"Updating beach/red",
		"hello",
		`level=info msg=hello`,
	).Batch().Sources[0].Reading
	want := model.Reading{
		Lines: 6, Used: 3, Understood: 5, PassLines: 2, ControllerLines: 3, Untimed: 1, LastLine: noonTime,
		Formats: []model.FormatLines{{Format: "zap-json", Lines: 3}, {Format: "logfmt", Lines: 1}},
		Conduct: model.Conduct{IsOperator: true, LogsOutcomes: true, Milestones: []model.Milestone{{At: int64(noonTime), Controller: "kite"}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSamplingIsAMessageThatStopsAtZapsLimit(t *testing.T) {
	for count, want := range map[int]int64{99: 0, 100: 1, 104: 1, 250: 0} {
		var lines []string
		for i := range count {
			lines = append(lines, jsonLine("info", "Reconciling", kitePass), jsonLine("info", fmt.Sprint("Knot ", i), kitePass))
		}
		if got := parseLines(lines...).Batch().Sources[0].SampledSeconds; got != want {
			t.Errorf("%d lines in a second: %d sampled seconds, want %d", count, got, want)
		}
	}
}

func TestKlogsYear(t *testing.T) {
	date := func(text string) model.Time {
		at, _ := time.Parse(time.DateOnly, text)
		if at.IsZero() {
			return 0
		}
		return model.At(at)
	}
	const dated = `{"ts":"2019-01-02T00:00:00Z"}`
	for _, test := range []struct{ name, day, runtime, reference, before, after, want string }{
		{name: "the runtime's, over New Year", day: "1231", runtime: "2022-01-01", reference: "2015-01-01", want: "2021-12-31"},
		{name: "near", day: "0301", reference: "2015-01-01", before: dated, want: "2015-03-01"},
		{name: "an earlier line", day: "1231", before: dated, want: "2018-12-31"},
		{name: "a later line", day: "1231", after: dated, want: "2018-12-31"},
		{name: "past", day: "0301", want: "2026-03-01"},
		{name: "not in the future", day: "0901", want: "2025-09-01"},
		{name: "leap day", day: "0229", want: "2024-02-29"},
		{name: "leap day, far from near", day: "0229", reference: "2022-01-01", want: "2020-02-29"},
	} {
		p := parse.New(parse.Options{ReferenceTime: date(test.reference), Now: date("2026-06-01").UTC})
		for i, text := range []string{test.before, "E" + test.day + " 00:00:00.000000 1 a.go:1] " + stale, test.after} {
			p.Record(&intake.Record{Text: []byte(text), Source: testSource, Time: date(test.runtime), Number: int64(i + 1)})
		}
		if got := observations(p)[0].Time; got != date(test.want) {
			t.Errorf("%s: got %v, want %s", test.name, got.UTC(), test.want)
		}
	}
}

func TestElapsedSecondsHaveARateAndNoDate(t *testing.T) {
	const rest = "] Reconciling  name=red namespace=beach"
	seen := observations(parseLines("INFO[0000"+rest, "INFO[0007"+rest))
	if seen[0].Time == 0 || seen[1].Time.Dated() || seen[1].Time.Sub(seen[0].Time) != 7*time.Second {
		t.Errorf("got %d and %d", seen[0].Time, seen[1].Time)
	}
}

func TestNewestFirstKeepsTheOrderWithinASecond(t *testing.T) {
	line := func(second int, message string) string {
		return fmt.Sprintf(`{"ts":%d,"msg":%q,%s}`, 1748779200+second, message, requestKeys)
	}
	lines := []string{line(0, "Reconciling"), line(0, "Reconciled"), line(1, "Reconciling"), line(1, "Reconciled")}
	for range 2 {
		p := parseLines(lines...)
		p.Batch() // asking twice must not turn them back
		seen := observations(p)
		slices.SortFunc(seen, func(a, b model.Observation) int { return int(a.Order - b.Order) })
		if seen[0].Signature.Action != model.ActionStart || seen[0].Time >= seen[3].Time {
			t.Errorf("%q: the first is a %s at %v", lines, seen[0].Signature.Action, seen[0].Time.UTC())
		}
		slices.Reverse(lines)
	}
}

func TestFailureDetails(t *testing.T) {
	if got := observations(parseLines("Error updating beach/red, will retry: no wind"))[0].Detail.Error; got != "no wind" {
		t.Errorf("error %q", got)
	}

	var sites []string
	p := parse.New(parse.Options{Explain: func(e parse.Explanation) { sites = append(sites, e.Site) }})
	p.Record(&intake.Record{Text: []byte(klogInfo + `"Observed a panic" controller="kite" request="beach/red"`), Source: testSource})
	for _, text := range []string{"panic: nil map [recovered]", "", "goroutine 7 [running]:"} {
		p.Record(&intake.Record{Text: []byte(text), Source: testSource})
	}
	p.Record(&intake.Record{Text: []byte("\t/workspace/internal/kite/fly.go:31 +0x1e5"), Source: testSource, Frame: true})
	if got := observations(p)[0].Detail.Site; got != "internal/kite/fly.go:31" || len(sites) != 5 || sites[4] != got {
		t.Errorf("site %q, explained as %q", got, sites)
	}
}
