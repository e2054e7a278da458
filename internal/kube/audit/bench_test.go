package audit_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
)

func BenchmarkStrip(b *testing.B) {
	for name, rest := range map[string]string{"metadata": ref, "bodies": ref + `,"requestObject":` + kiln + `,"responseObject":` + kiln} {
		b.Run(name, func(b *testing.B) {
			var stream audit.Stream
			text := []byte(event("update", 200, "", rest))
			b.ReportAllocs()
			for b.Loop() {
				stream.Strip(text)
			}
		})
	}
}
