package wire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func sample(t testing.TB) model.Batch {
	log, tree := &logtest.Log{}, logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}
	pod, older := log.Pod("pruner", 0), log.Pod("picker", 0)
	older.NoIDs = true
	logtest.Every(time.Second, 0, 4*time.Second, func(at time.Duration) {
		pod.Succeed(at, tree)
		older.Fail(at, tree, logtest.Object{Kind: "Secret", Name: "seed"}.Rejection())
		older.BareConflict(at, tree)
	})
	return logtest.Parse(t, log.Body())
}

func read(blob []byte) (batch model.Batch, err error) {
	batch.Sources, err = new(wire.Reader).Batch(blob, func(key model.Key) *model.Entry {
		batch.Entries = append(batch.Entries, &model.Entry{Key: key})
		return batch.Entries[len(batch.Entries)-1]
	})
	return batch, err
}

func TestBatchReadsBackWhole(t *testing.T) {
	want := sample(t)
	got, err := read(new(wire.Writer).Batch(want))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(model.LineSignature{}, model.Source{})); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	blob := new(wire.Writer).Batch(sample(t))
	for size := range blob {
		if _, err := read(blob[:size]); err == nil {
			t.Fatalf("%d of %d bytes read without an error", size, len(blob))
		}
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	if _, err := read([]byte{99, 0, 0}); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("read = %v", err)
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(new(wire.Writer).Batch(sample(f)))
	f.Fuzz(func(t *testing.T, blob []byte) {
		if batch, err := read(blob); err == nil {
			if _, err := read(new(wire.Writer).Batch(batch)); err != nil {
				t.Errorf("what was read cannot be stored again: %v", err)
			}
		}
	})
}
