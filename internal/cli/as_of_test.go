package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const (
	stalledKiln = `{"apiVersion":"pottery.example/v1","kind":"Kiln","metadata":{"name":"east","namespace":"yard"},` +
		`"status":{"conditions":[{"type":"Stalled","status":"True","message":"no clay"}]}}` + "\n"
	lineAtNine = `{"level":"info","ts":"2025-04-01T09:00:00Z","msg":"warm"}` + "\n"
)

func TestASnapshotHasOneTimeInAReportAndOnAServer(t *testing.T) {
	t.Chdir(t.TempDir())
	kiln, log := write(t, "kiln.json", stalledKiln), write(t, "operator.log", lineAtNine)
	for want, args := range map[string][]string{
		"2025-04-01T09:00:00Z": {kiln, log},
		"2025-04-01T10:00:00Z": {"--as-of", "2025-04-01T12:00:00+02:00", kiln, log},
		"2025-04-01T08:00:00Z": {"--as-of", "2025-04-01T08:00:00Z", kiln},
	} {
		reported, sent := reportedTime(t, args...), sentTime(t, args...)
		if got := reported.UTC().Format(time.RFC3339); got != want || sent != reported {
			t.Errorf("%v: reported at %s and sent at %s, want %s", args, got, sent.UTC(), want)
		}
	}
	for _, args := range [][]string{{kiln}, {"--as-of", "now", kiln, log}} {
		if before := model.At(time.Now()); reportedTime(t, args...) < before {
			t.Errorf("%v: the snapshot is not dated now", args)
		}
	}
	run(t, "", "--as-of", "yesterday", kiln).want(t, 2, "", "--as-of: want")
}

func reportedTime(t *testing.T, args ...string) model.Time {
	t.Helper()
	var report struct {
		Incidents []struct {
			LastSeen model.Time `json:"last_seen"`
		}
	}
	got := run(t, "", append([]string{"-o", "json"}, args...)...)
	if err := json.NewDecoder(strings.NewReader(got.stdout)).Decode(&report); err != nil || len(report.Incidents) != 1 {
		t.Fatalf("want one incident, got %v and %s", err, got.stdout)
	}
	return report.Incidents[0].LastSeen
}

func sentTime(t *testing.T, args ...string) model.Time {
	t.Helper()
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		packed, _ := io.ReadAll(r.Body)
		body, _ := zstd.DecodeTo(nil, packed)
		bodies <- body
		fmt.Fprint(w, `{"used":1}`)
	}))
	defer server.Close()
	run(t, "", append([]string{"--server", server.URL}, args...)...).want(t, 0, "acknowledged", "")
	return logtest.Parse(t, <-bodies).Entries[0].Observations[0].Time
}
