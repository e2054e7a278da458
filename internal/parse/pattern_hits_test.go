package parse

import (
	"fmt"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A cache that matched nothing would pass every comparison, so this shows that one line
// of each common layout teaches the next.
func TestOrdinaryLinesMatchAPattern(t *testing.T) {
	const (
		stamp  = "2025-06-01T12:00:0%[1]dZ"
		klog   = "I0601 12:00:0%[1]d.000100       1 worker.go:12] "
		fields = `"controller":"kite","Kite":{"name":"red-%[1]d","namespace":"beach-%[1]d"},"controllerKind":"Kite","reconcileID":"5f-%[1]d"`
	)
	for _, format := range []string{
		`{"level":"info","ts":"` + stamp + `","msg":"Reconciling",` + fields + `,"ready":%[1]d}`,
		`{"level":"info","ts":174877920%[1]d.5,"msg":"Flying",` + fields + `,"took":"%[1]d.5ms"}`,
		stamp + "\tINFO\tReconciling\t{" + fields + "}",
		klog + `"Started syncing deployment" deployment="beach/red-%[1]d"`,
		klog + `"msg"="Reconciling" "controller"="kite" "request"={"name"="red-%[1]d" "namespace"="beach"}`,
		klog + `Served %[1]d requests`,
		`time="` + stamp + `" level=info msg=Reconciling controller=kite namespace=beach name=red-%[1]d try=%[1]d`,
		`2025/06/01 12:00:0%[1]d Served %[1]d requests`,
		`{"level":"info","ts":"` + stamp + `","msg":"served","path":"/shop/items/%[1]d"}`,
		`203.0.113.%[1]d - - [01/Jun/2025:12:00:0%[1]d +0000] "GET /shop/%[1]d HTTP/1.1" 200 31`,
	} {
		p, source := New(Options{}), model.NewSource(model.Source{})
		p.Record(&intake.Record{Text: fmt.Appendf(nil, format, 1), Source: source})
		if next := fmt.Appendf(nil, format, 2); !p.takeCached(&intake.Record{Text: next, Source: source}) {
			t.Errorf("no pattern matches %s", next)
		}
	}
}
