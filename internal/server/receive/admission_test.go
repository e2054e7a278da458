package receive

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// slowIngester takes the given time for each commit, and counts them.
func slowIngester(commit time.Duration) (*Ingester, *atomic.Int64) {
	commits := new(atomic.Int64)
	return NewIngester(appendFunc(func(string, model.Batch) error {
		time.Sleep(commit) // On synctest's clock.
		commits.Add(1)
		return nil
	}), Limits{}, parse.Options{}, func(model.Outcomes) {}, zap.NewNop()), commits
}

type upload struct {
	body     []byte
	encoding string
	chunked  bool
}

func (u upload) to(t *testing.T, in *Ingester) *httptest.ResponseRecorder {
	var body io.Reader = bytes.NewReader(u.body)
	if u.chunked {
		body = io.MultiReader(body)
	}
	request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/logs", body), httptest.NewRecorder()
	request.Header.Set("Content-Encoding", u.encoding)
	in.ServeHTTP(reply, request)
	return reply
}

// sized returns exactly size bytes of passes, in lines of 4 KiB.
func sized(size int) string {
	return strings.Repeat(passLine[:len(passLine)-2]+strings.Repeat(" ", 4096-len(passLine))+"}\n", size/4096)
}

func TestOnlyOverloadGets429(t *testing.T) {
	small, large := upload{body: []byte(passLine)}, sized(2<<20)
	heavy := upload{body: gzipped(t, sized(lightBytes+4096)), encoding: "gzip"}
	for name, test := range map[string]struct {
		upload
		senders, refused int
		commit           time.Duration
	}{
		"100 small senders":      {small, 100, 0, 300 * time.Millisecond},
		"8 of 2 MB":              {upload{body: []byte(large)}, 8, 0, 3 * time.Second},
		"8 of 2 MB, chunked":     {upload{body: []byte(large), chunked: true}, 8, 0, 3 * time.Second},
		"8 of 2 MB, gzipped":     {upload{body: gzipped(t, large), encoding: "gzip", chunked: true}, 8, 0, 3 * time.Second},
		"8 heavy":                {heavy, 8, 0, 3 * time.Second},
		"more than memory holds": {upload{body: []byte(large), chunked: true}, 30, 0, 100 * time.Millisecond},
		"too many small":         {small, 20, 12, 6 * time.Second},
		"too many heavy":         {heavy, 10, 3, 6 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				in, commits := slowIngester(test.commit)
				var senders sync.WaitGroup
				var refused atomic.Int64
				for range test.senders {
					senders.Go(func() {
						if reply := test.to(t, in); reply.Code == http.StatusTooManyRequests && reply.Header().Get("Retry-After") != "" {
							refused.Add(1)
						} else if reply.Code != http.StatusOK {
							t.Errorf("got %d %s", reply.Code, reply.Body)
						}
					})
				}
				senders.Wait()
				if int(refused.Load()) != test.refused || int(commits.Load()) != test.senders-test.refused {
					t.Errorf("refused %d and committed %d, want %d refused", refused.Load(), commits.Load(), test.refused)
				}
				a := in.admission
				if held := len(a.pending) + len(a.chunks) + len(a.slots) + len(a.overflow) + len(a.heavy) + len(a.heavyQueue); held > 0 {
					t.Errorf("%d places are still held", held)
				}
			})
		})
	}
}

func TestOnlyAClusterWithABacklogGets429(t *testing.T) {
	in, _ := slowIngester(0)
	for _, behind := range []string{DefaultCluster, "another"} {
		status := map[string]int{DefaultCluster: http.StatusTooManyRequests, "another": http.StatusOK}[behind]
		in.SetBehind([]string{behind})
		if reply := (upload{body: []byte(passLine)}).to(t, in); reply.Code != status {
			t.Errorf("got %d %s, want %d", reply.Code, reply.Body, status)
		}
	}
}

func TestALoneBodyIsTakenUpToTheLimit(t *testing.T) {
	full := sized(64 << 20)
	encoder, err := zstd.NewWriter(nil, zstd.WithSingleSegment(true), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	array := "[" + strings.ReplaceAll(strings.Replace(full[:len(full)-1], "  ", " ", 1), "\n", ",") + "]"
	for name, test := range map[string]struct {
		upload
		status int
	}{
		"plain":             {upload{body: []byte(full)}, 200},
		"chunked":           {upload{body: []byte(full), chunked: true}, 200},
		"array":             {upload{body: []byte(array)}, 200},
		"gzip":              {upload{body: gzipped(t, full), encoding: "gzip"}, 200},
		"zstd, one segment": {upload{body: encoder.EncodeAll([]byte(full), nil), encoding: "zstd"}, 200},
		"a byte more":       {upload{body: []byte(full + "\n"), chunked: true}, 413},
		"gzip bomb":         {upload{body: bytes.Repeat(gzipped(t, sized(1<<20)), 1024), encoding: "gzip"}, 413},
	} {
		in, commits := slowIngester(0)
		reply, taken := test.to(t, in), test.status == http.StatusOK
		if reply.Code != test.status || taken != (commits.Load() > 0) || taken != strings.Contains(reply.Body.String(), fmt.Sprintf(`"used":%d`, len(full)/4096)) {
			t.Errorf("%s: got %d %s after %d commits, want %d", name, reply.Code, reply.Body, commits.Load(), test.status)
		}
	}
}
