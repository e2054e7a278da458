package evidence_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/cli/evidence"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

var (
	start = time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	loom  = source.New(model.Source{Namespace: "mill", Pod: "loom-0", Container: "manager"})
	dyer  = source.New(model.Source{Namespace: "mill", Pod: "dyer-0", Container: "manager"})
)

func line(from *model.Source, second int, text string) *intake.Record {
	at := start.Add(time.Duration(second) * time.Second)
	text = strings.ReplaceAll(text, "TIME", at.Format(time.RFC3339))
	return &intake.Record{Text: []byte(text), Source: from, Time: model.At(at), Frame: record.IsFrame([]byte(text))}
}

func pass(from *model.Source, second int) *intake.Record {
	return line(from, second, fmt.Sprintf(`{"level":"info","ts":"TIME","msg":"Reconciling","controller":"cloth","namespace":"mill","name":"twill","reconcileID":"r-%d"}`, second))
}

func read(t *testing.T, kept *evidence.Buffer) (string, model.Batch) {
	t.Helper()
	text, err := io.ReadAll(kept.Reader())
	if err != nil {
		t.Fatal(err)
	}
	parser := parse.New(parse.Options{})
	if err := intake.ReadFile(strings.NewReader(string(text)), "saved", intake.DefaultLimits(), parser); err != nil {
		t.Fatal(err)
	}
	return string(text), parser.Batch()
}

func TestKeepsWhatTellsAndCountsTheRest(t *testing.T) {
	kept, whole := evidence.NewBuffer(parse.Options{}, evidence.DefaultBudget, new(unseen.List)), parse.New(parse.Options{})
	for _, r := range []*intake.Record{
		line(loom, 0, `banner of the loom`),
		line(loom, 1, `{"level":"info","ts":"TIME","logger":"setup","msg":"starting manager"}`),
		line(loom, 2, `{"level":"info","ts":"TIME","msg":"Starting workers","controller":"cloth"}`),
		pass(loom, 3),
		line(dyer, 3, `{"level":"info","ts":"TIME","msg":"served a customer"}`),
		line(loom, 4, "TIME\tERROR\tReconciler error\t"+`{"controller":"cloth","namespace":"mill","name":"twill","reconcileID":"r-3","error":"dial postgres://weaver:indigo99@db/cloth"}`),
		line(loom, 4, "example.com/mill/internal/cloth.(*Reconciler).weave"),
		line(loom, 4, "\t/src/internal/cloth/weave.go:41"),
		line(loom, 4, "example.com/mill/internal/cloth.outer"),
		line(loom, 4, "\t/src/internal/cloth/outer.go:7"),
		line(loom, 5, "panic: the thread broke"),
		line(loom, 6, `{"level":"info","ts":"TIME","msg":"served a customer"}`),
	} {
		kept.Add(r)
		whole.Record(r)
	}
	text, batch := read(t, kept)
	for _, unwanted := range []string{"indigo99", "customer", "banner", "outer.go"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the evidence holds %q:\n%s", unwanted, text)
		}
	}
	want := whole.Batch()
	for i, stats := range want.Sources {
		if diff := cmp.Diff(describe(stats), describe(batch.Sources[i])); diff != "" {
			t.Errorf("%s is counted differently:\n%s", stats.Source.Pod, diff)
		}
	}
	if diff := cmp.Diff(observed(want), observed(batch)); diff != "" || !strings.Contains(text, "weave.go:41") {
		t.Errorf("the observations differ:\n%s\n%s", diff, text)
	}
}

// describe leaves out the order of the formats.
func describe(stats *model.SourceStats) string {
	r, formats := stats.Reading, map[string]int64{}
	for _, f := range r.Formats {
		formats[f.Format] = f.Lines
	}
	r.Formats = nil
	return fmt.Sprintf("%+v %v", r, formats)
}

func observed(batch model.Batch) (all []string) {
	for _, entry := range batch.Entries {
		for _, o := range entry.Observations {
			all = append(all, fmt.Sprintf("%v %v %v %+v", entry.Key, o.Time, o.Signature.Action, o.Detail))
		}
	}
	return all
}

func TestAChattyLogLosesOnlyItsOwnOldestLines(t *testing.T) {
	const budget, passes = 1 << 20, 20_000
	missed := new(unseen.List)
	kept := evidence.NewBuffer(parse.Options{}, budget, missed)
	kept.Add(pass(dyer, -1))
	for second := range passes {
		kept.Add(line(loom, second, `{"level":"debug","ts":"TIME","msg":"the shuttle moved"}`))
	}
	if said := missed.Sentences(); len(said) > 0 {
		t.Fatalf("lines that tell nothing used up the budget: %v", said)
	}
	for second := range passes {
		kept.Add(pass(loom, second))
	}
	text, _ := read(t, kept)
	for id, want := range map[int]bool{-1: true, 0: false, passes / 2: false, passes - 1000: true, passes - 1: true} {
		if got := strings.Contains(text, fmt.Sprintf(`r-%d\"`, id)); got != want {
			t.Errorf("pass %d is kept: %t, want %t", id, got, want)
		}
	}
	if said := missed.Sentences(); len(said) != 1 || !strings.Contains(said[0], "loom-0") || !strings.Contains(said[0], "before 2026-05-04 16:") {
		t.Errorf("the verdict is told %q", said)
	}
}

func TestMadeUpCountsAreBounded(t *testing.T) {
	parser := parse.New(parse.Options{})
	parser.Record(line(loom, 0, `{"loopwatchOmitted":{"lines":-5}}`))
	for i := range 500 {
		parser.Record(line(loom, 0, fmt.Sprintf(`{"loopwatchOmitted":{"lines":1,"understood":9,"formats":[{"format":"f%d","lines":1}]}}`, i)))
	}
	if got := parser.Batch().Sources[0]; got.Lines != 500 || got.Understood != 500 || len(got.Formats) > 100 || parser.Outcomes().Malformed != 1 {
		t.Errorf("read %+v, with outcomes %+v", got.Reading, parser.Outcomes())
	}
}

// BenchmarkAdd shows that memory stays level under a log of passes that never ends.
func BenchmarkAdd(b *testing.B) {
	kept := evidence.NewBuffer(parse.Options{}, evidence.DefaultBudget, new(unseen.List))
	for second := 0; b.Loop(); second++ {
		kept.Add(pass(loom, second))
	}
	parser := parse.New(parse.Options{})
	if err := intake.ReadFile(kept.Reader(), "saved", intake.DefaultLimits(), parser); err != nil {
		b.Fatal(err)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-held")
	b.ReportMetric(float64(parser.Outcomes().Used), "lines-held")
	runtime.KeepAlive(kept)
}
