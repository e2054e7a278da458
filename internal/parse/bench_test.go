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
	for name, piece := range map[string]string{
		"braces": ` {"name":[`, "slashes": `/"`, "backslashes": `\`, "conflicts": rejection("pods", "p"),
	} {
		for _, size := range []int{64 << 10, 1 << 20} {
			text := noon + " ERROR {" + strings.Repeat(piece, size/len(piece))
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
