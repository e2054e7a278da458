package parse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/parse"
)

var sampleLines = []struct {
	name, text string
	ordinary   bool
}{
	{"access-log", `203.0.113.9 - - [01/Jun/2025:12:00:00 +0000] "GET /shop/7 HTTP/1.1" 200 31`, true},
	{"unrelated-json", jsonLine("info", "served", `"path":"/shop/items/7","status":200`), true},
	{"json-start", jsonLine("info", "Reconciling Kite", kitePass), true},
	{"json-step", jsonLine("info", "Checking the string", kitePass), true},
	{"console-success", noon + "\tINFO\tSuccessfully reconciled\t{" + kitePass + "}", true},
	{"klog-start", klogInfo + `"Reconciling" controller="kite" namespace="beach" name="red" reconcileID=5f-1`, true},
	{"logrus-start", logrus + `msg=Reconciling controller=kite namespace=beach name=red reconcileID=5f-1`, true},
	{"unrelated-klog", klogInfo + `Caches are synced for the node informer`, true},
	{"unrelated-error", jsonLine("error", "request failed", `"logger":"web.CartController","error":"upstream timed out"`), true},
	{"klog-error", klogError + `"Could not scrape" err="upstream timed out"`, true},
	{"start-without-id", jsonLine("info", "Reconciling Kite", `"logger":"controller_kite",`+requestKeys), false},
	{"conflict", jsonLine("error", "Reconciler error", kitePass+errorField(rejection("kites.sky.test", "red"))), false},
}

func TestOrdinaryLinesDoNotAllocate(t *testing.T) {
	for _, sample := range sampleLines {
		p, record := parse.New(parse.Options{}), &intake.Record{Text: []byte(sample.text), Source: testSource}
		if allocs := testing.AllocsPerRun(1000, func() { p.Record(record) }); sample.ordinary && allocs > 0 {
			t.Errorf("%s: %v allocations a line", sample.name, allocs)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	for _, sample := range sampleLines {
		b.Run(sample.name, func(b *testing.B) { benchmarkLine(b, sample.text) })
	}
}

// BenchmarkHostile shows the cost to be linear: each pair has about the same MB/s.
func BenchmarkHostile(b *testing.B) {
	const console = noon + " ERROR {"
	for name, line := range map[string]struct{ head, piece string }{
		"braces": {console, ` {"name":[`}, "slashes": {console, `/"`}, "backslashes": {console, `\`},
		"conflicts": {console, rejection("pods", "p")},
		"pairs":     {logrus, `a-name=b `}, "open-quotes": {klogError, `a="\" `}, "open-values": {klogError, `a={ `},
		"long-values": {klogError + `"x" `, "a=<\n"}, "members": {"Event(v1.ObjectReference{", `Kind:"`},
		"words": {klogError + "Reconciling ", "a/b/c "},
	} {
		for _, size := range []int{64 << 10, 1 << 20} {
			text := line.head + strings.Repeat(line.piece, size/len(line.piece))
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) { benchmarkLine(b, text) })
		}
	}
}

func benchmarkLine(b *testing.B, text string) {
	b.Helper()
	p, record := parse.New(parse.Options{}), &intake.Record{Text: []byte(text), Source: testSource}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if record.Number++; record.Number%4096 == 0 {
			p.Reset()
		}
		p.Record(record)
	}
}
