package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

var record = flag.Bool("record", false, "rewrite the sample of internal/server/demo")

// TestRecordTheDemo records what internal/server/demo replays: an intro of 20 seconds, in which
// the bugs set in, and a cycle of two minutes that can be repeated.
func TestRecordTheDemo(t *testing.T) {
	if !*record {
		t.Skip("`make demo-sample` runs this")
	}
	if !harness.Trimmed() {
		t.Fatal("build with -trimpath, or the sample's stack traces will hold this machine's paths")
	}
	o := startOrchard(t)
	o.await("the cluster's own start to be shipped", func() error { return nil })
	var recorder recorder
	o.shipped = recorder.add
	o.watch(recorder.startProxy(t, o.server))
	start := time.Now()
	runUntil := func(elapsed time.Duration) {
		o.await("the recording", func() error {
			if time.Since(start) < elapsed {
				return errors.New("it is still running")
			}
			return nil
		})
	}
	o.plant()
	runUntil(40 * time.Second)
	// A restart in the cycle makes the crash a crash loop.
	o.startGuard()
	o.guard.AwaitExit()
	runUntil(75 * time.Second)
	// An edit puts a harmless conflict in the cycle.
	o.edit(object[api.Tree]("row-1", api.Spec{}), `{"spec":{"variety":"pippin"}}`)
	runUntil(143 * time.Second)
	if err := recorder.save(filepath.Join(loopwatch.Root, "internal", "server", "demo", "sample.jsonl.zst")); err != nil {
		t.Fatal(err)
	}
}

// recorder keeps each shipped line with the time of its shipping.
type recorder struct {
	mu    sync.Mutex
	lines bytes.Buffer
	err   error
}

func (t *recorder) add(source string, lines []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(lines) {
		t.err = errors.Join(t.err, json.NewEncoder(&t.lines).Encode(struct {
			At     time.Time       `json:"at"`
			Source string          `json:"source"`
			Line   json.RawMessage `json:"line"`
		}{time.Now().UTC().Truncate(time.Millisecond), source, line}))
	}
}

// startProxy returns the URL of a stand-in for the server, which records what the watch sends and passes it on.
func (t *recorder) startProxy(test *testing.T, server *harness.Server) string {
	pass := func(body io.Reader) error {
		decoder, err := zstd.NewReader(body)
		if err != nil {
			return err
		}
		defer decoder.Close()
		lines, err := io.ReadAll(decoder)
		if err != nil {
			return err
		}
		// The server dates these as they arrive, which a replay of the past cannot rely on.
		t.add("watch", bytes.ReplaceAll(lines, []byte(`},"time":0,`), fmt.Appendf(nil, `},"time":%d,`, time.Now().UnixNano())))
		return server.Post(cluster, lines)
	}
	startProxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := pass(r.Body); err != nil {
			test.Errorf("record the watch: %v", err)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"used":0}`) // The watch retries if this is lost.
	}))
	test.Cleanup(startProxy.Close)
	return startProxy.URL
}

func (t *recorder) save(path string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err = errors.Join(t.err, err); err != nil {
		return err
	}
	defer encoder.Close()
	return os.WriteFile(path, encoder.EncodeAll(t.lines.Bytes(), nil), 0o644)
}
