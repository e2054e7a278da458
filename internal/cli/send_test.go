package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// serve stands in for a server that wants the token "s3cret" and the cluster "studio".
// It is away for its first few requests, and then takes every line as used.
func serve(t *testing.T, away int64) (url string) {
	t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		packed, _ := io.ReadAll(r.Body)
		switch body, err := zstd.DecodeTo(nil, packed); {
		case err != nil || r.URL.Query().Get("cluster") != "studio":
			http.Error(w, `{"error":"bad request"}`, http.StatusBadRequest)
		case r.Header.Get("Authorization") != "Bearer s3cret":
			http.Error(w, `{"error":"unknown token"}`, http.StatusUnauthorized)
		case requests.Add(1) <= away:
			http.Error(w, `{"error":"the database is away"}`, http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, `{"used":%d}`, bytes.Count(body, []byte("\n")))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSendTellsOfRetriesAndOfWhatWasAcknowledged(t *testing.T) {
	t.Chdir(t.TempDir())
	got := run(t, calm("east"), "--server", serve(t, 1), "--cluster", "studio",
		"--token-file", write(t, "token", "\ufeffs3cret\r\n"), "-", write(t, "west.log", calm("west")))
	got.want(t, 0, "The server acknowledged 6 records for cluster \"studio\": 6 used.\n", "the database is away; retrying in")
	if strings.Count(got.stderr, "\n") != 1 || strings.Contains(got.stderr, "\r") {
		t.Errorf("want one line and no progress bar off a terminal, got %q", got.stderr)
	}
}

func TestSendOutcomes(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LOOPWATCH_SERVER", serve(t, 0))
	t.Setenv("LOOPWATCH_CLUSTER", "studio")
	cut := write(t, "cut.log.gz", gzipped(t, looping())[:30])

	run(t, calm("east"), "--token=s3cret", "-o", "json").want(t, 0, `"used": 3`, "")
	run(t, "", "--token=s3cret").want(t, 0, "acknowledged 0 records", "nothing recognised")
	run(t, calm("east"), "--token=s3cret", cut, "-").want(t, 2, "3 used", "cannot read cut.log.gz")
	run(t, calm("east"), "--token=stale").want(t, 2, "acknowledged 0 records", "unknown token")
	run(t, calm("east"), "--token-file", write(t, "empty", "\n")).want(t, 2, "", "must hold one token")
	run(t, calm("east"), "--server", "no-scheme").want(t, 2, "", "must be an http or https URL")
}
