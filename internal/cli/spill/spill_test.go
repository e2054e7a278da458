package spill

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestMain(m *testing.M) {
	logtest.Seed(60)
	os.Exit(m.Run())
}

var (
	tiny   = Limits{Gathered: 1, Piece: 2}
	quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}
)

func reading(body []byte) func(intake.Sink) error {
	return func(sink intake.Sink) error {
		return intake.ReadFile(bytes.NewReader(body), "operator.log", intake.DefaultLimits(), sink)
	}
}

func must(t logtest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// filled returns a store with an input for each body. The caller closes it.
func filled(t logtest.T, limits Limits, bodies ...[]byte) *Store {
	store := New(limits)
	for _, body := range bodies {
		_, err := store.Input(parse.Options{}).Parse(reading(body))
		must(t, err)
	}
	return store
}

func whole(t logtest.T, body []byte) model.Batch {
	parser := parse.New(parse.Options{})
	must(t, reading(body)(parser))
	return parser.Batch()
}

func TestLimitsChangeNoFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log := logtest.Random(t)
		if rapid.Bool().Draw(t, "undated snapshot") {
			log.Status(quince, logtest.Condition("Stalled=True", 0, "no sap"))
		}
		bodies := logtest.Deliveries(t, log.Records())
		if rapid.Bool().Draw(t, "one stream") {
			bodies = [][]byte{bytes.Join(bodies, nil)}
		}
		// Each key is one piece here, and so is sorted at once.
		var all model.Batch
		byKey := map[model.Key]*model.Entry{}
		for _, body := range bodies {
			batch := whole(t, body)
			all.Sources = append(all.Sources, batch.Sources...)
			for _, entry := range batch.Entries {
				if known := byKey[entry.Key]; known != nil {
					known.Observations = append(known.Observations, entry.Observations...)
				} else {
					byKey[entry.Key], all.Entries = entry, append(all.Entries, entry)
				}
			}
		}
		want := detect.Analyse("test", []model.Batch{all}, rules.Defaults())

		store := filled(t, Limits{
			Kept: rapid.SampledFrom([]int{0, 20_000}).Draw(t, "kept"), Gathered: rapid.SampledFrom([]int{1, 3000, 50_000}).Draw(t, "gathered"),
			PerKey: rapid.SampledFrom([]int{0, 1000}).Draw(t, "per key"), Piece: rapid.IntRange(1, 20).Draw(t, "piece"),
		}, bodies...)
		defer store.Close()
		evidence := store.Evidence()
		now := evidence.LastLineTime()
		evidence.SnapshotTime = now + 1
		if diff := cmp.Diff(want, evidence.Analyse("test", rules.Defaults(), now), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-in memory +spilled):\n%s", diff)
		}
		must(t, store.Err())
	})
}

func TestLaterLinesStillCorrectWhatWasHandedOver(t *testing.T) {
	const object = `"controller": "tree", "namespace": "north", "name": "quince"`
	line := func(second int, level, message, more string) string {
		return fmt.Sprintf("2025-04-01T09:00:%02dZ\t%s\t%s\t{%s%s}\n", second, level, message, object, more)
	}
	for name, log := range map[string]string{
		"a call site": line(1, "ERROR", "Pruning failed", `, "error": "blunt"`) +
			"example.com/orchard/controllers.(*Tree).Reconcile\n\t/src/controllers/tree.go:31\n" + line(2, "INFO", "Reconciling", ""),
		"newest first": line(3, "INFO", "Reconciling", "") + line(2, "INFO", "Reconciling", "") + line(1, "INFO", "Reconciling", ""),
		"a year": `I0401 08:59:00.000000       1 tree.go:9] "Reconciling" controller="tree" namespace="north" name="quince"` + "\n" +
			strings.ReplaceAll(line(1, "INFO", "Reconciling", ""), "2025", "2019"),
		"repeated steps": line(1, "INFO", "Reconciling", `, "reconcileID": "a1"`) + strings.Repeat(line(2, "INFO", "Cut a branch", `, "reconcileID": "a1"`), 3) +
			strings.Repeat(line(3, "INFO", "Raked", ""), 3),
	} {
		for _, kept := range []int{0, 1 << 20} {
			want := whole(t, []byte(log)).Entries[0]
			store := filled(t, Limits{Kept: kept, Gathered: 1, Piece: 2}, []byte(log))
			var got []model.Observation
			for _, piece := range store.Evidence().Pieces[want.Key] {
				got = piece.AppendTo(got)
			}
			store.Close()
			if diff := cmp.Diff(want.Observations, got, cmp.AllowUnexported(model.LineSignature{}, model.Source{})); diff != "" {
				t.Errorf("%s, keeping %d bytes (-whole +spilled):\n%s", name, kept, diff)
			}
		}
	}
}

// watchedPiece notes the most observations that a reader has held.
type watchedPiece struct {
	detect.Piece
	most *int
}

func (p watchedPiece) AppendTo(dst []model.Observation) []model.Observation {
	dst = p.Piece.AppendTo(dst)
	*p.most = max(*p.most, len(dst))
	return dst
}

func TestOneBusyObjectIsReadAFewPiecesAtATime(t *testing.T) {
	const passes = 2000
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(time.Second, 0, passes*time.Second, func(at time.Duration) { pod.Succeed(at, quince) })
	reversed := log.Records()
	slices.Reverse(reversed)
	for name, body := range map[string][]byte{"in order": log.Body(), "reversed": bytes.Join(reversed, nil), "twice": bytes.Repeat(log.Body(), 2)} {
		store := filled(t, Limits{Gathered: 50_000, Piece: 16}, body)
		evidence, most := store.Evidence(), 0
		for _, pieces := range evidence.Pieces {
			for i := range pieces {
				pieces[i] = watchedPiece{pieces[i], &most}
			}
		}
		found := evidence.Analyse("test", rules.Defaults(), evidence.LastLineTime())
		store.Close()
		if found.Objects[0].Reconciles != passes || most > 100 {
			t.Errorf("%s: counted %d passes, holding %d observations", name, found.Objects[0].Reconciles, most)
		}
	}
}

func TestTheTemporaryFolder(t *testing.T) {
	body, folder := logtest.Fleet(5, 50).Body(), t.TempDir()
	t.Setenv("TMPDIR", folder)
	store := filled(t, tiny, body)
	defer store.Close()
	if left, _ := os.ReadDir(folder); store.end == 0 || len(left) > 0 {
		t.Errorf("wrote %d bytes, and left %v", store.end, left)
	}

	must(t, store.file.Truncate(store.end/2))
	store.Evidence().Analyse("test", rules.Defaults(), logtest.At(time.Hour))
	if store.Err() == nil {
		t.Error("a file that cannot be read back gave no error")
	}

	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	must(t, filled(t, DefaultLimits(), body).Err())
	if err := filled(t, tiny, body).Err(); !errors.Is(err, syscall.ENOENT) || !strings.Contains(err.Error(), "Set TMPDIR") {
		t.Errorf("a folder that cannot be written gave %v", err)
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	readOnly, err := os.Open(os.DevNull)
	must(t, err)
	store := &Store{limits: tiny, file: readOnly}
	defer store.Close()
	_, err = store.Input(parse.Options{}).Parse(reading(logtest.Fleet(5, 50).Body()))
	must(t, err)
	if store.Err() == nil {
		t.Error("no error")
	}
}

// BenchmarkSpill shows what the file costs, and how little memory stays with it.
func BenchmarkSpill(b *testing.B) {
	const passes = 20_000
	body := logtest.Fleet(50, passes).Body()
	for name, kept := range map[string]int{"memory": 1 << 30, "file": 0} {
		b.Run(name, func(b *testing.B) {
			limits := DefaultLimits()
			limits.Kept, limits.Gathered = kept, 1<<20
			var evidence detect.Evidence
			for b.Loop() {
				store := filled(b, limits, body)
				evidence = store.Evidence()
				evidence.Analyse("bench", rules.Defaults(), evidence.LastLineTime())
				store.Close()
			}
			with := liveBytes()
			runtime.KeepAlive(evidence)
			b.ReportMetric((with-liveBytes())/passes, "held-B/pass")
		})
	}
	runtime.KeepAlive(body)
}

func liveBytes() float64 {
	runtime.GC()
	runtime.GC() // A pool's items outlive one collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
