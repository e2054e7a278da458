package wire_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const benchObjects, benchPasses = 400, 1000

func BenchmarkWriteBatch(b *testing.B) {
	batch := logtest.Parse(b, logtest.Fleet(benchObjects, benchPasses).Body())
	var w wire.Writer
	var blob []byte
	b.ReportAllocs()
	for b.Loop() {
		blob = w.Batch(batch)
	}
	b.ReportMetric(float64(len(blob))/benchPasses, "stored-B/pass")
}

func BenchmarkReadBatch(b *testing.B) {
	blob := new(wire.Writer).Batch(logtest.Parse(b, logtest.Fleet(benchObjects, benchPasses).Body()))
	var r wire.Reader
	b.ReportAllocs()
	for b.Loop() {
		if _, err := r.Batch(blob, func(key model.Key) *model.Entry { return &model.Entry{Key: key} }); err != nil {
			b.Fatal(err)
		}
	}
}
