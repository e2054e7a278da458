package receive

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

const passLine = `{"level":"info","ts":"2026-05-04T12:00:00Z","msg":"Reconciling","controller":"buoy","namespace":"coast","name":"north","reconcileID":"a1"}` + "\n"

type appendFunc func(cluster string, batch model.Batch) error

func (f appendFunc) Append(_ context.Context, cluster string, batch model.Batch) error {
	return f(cluster, batch)
}

func gzipped(t *testing.T, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, text); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return packed.Bytes()
}

func TestPostLogs(t *testing.T) {
	packed := gzipped(t, passLine)
	cutOff := func(start []byte) io.Reader {
		return io.MultiReader(bytes.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	for name, test := range map[string]struct {
		query, encoding string
		body            io.Reader
		storeErr        error
		status          int
		says, storedIn  string
	}{
		"default cluster":  {body: strings.NewReader(passLine), status: 200, says: `"used":1`, storedIn: "default"},
		"named cluster":    {query: "cluster=eu-1.prod", encoding: "gzip", body: bytes.NewReader(packed), status: 200, says: `"used":1`, storedIn: "eu-1.prod"},
		"bad cluster":      {query: "cluster=" + strings.Repeat("%3C", 3000), status: 400, says: "cluster"},
		"garbled cluster":  {query: "cluster=%zz", status: 400, says: "cluster"},
		"corrupt gzip":     {encoding: "gzip", body: bytes.NewReader(packed[:len(packed)/2]), status: 400, says: "gzip"},
		"too large":        {encoding: "gzip", body: bytes.NewReader(gzipped(t, strings.Repeat(passLine, 1000))), status: 413, says: "too large"},
		"cut off":          {body: cutOff([]byte(passLine)), status: 503, says: "read to its end"},
		"gzip cut off":     {encoding: "gzip", body: cutOff(packed[:len(packed)/2]), status: 503, says: "read to its end"},
		"database is away": {body: strings.NewReader(passLine), storeErr: errors.New("no route"), status: 503, says: "cannot store"},
	} {
		t.Run(name, func(t *testing.T) {
			var storedIn string
			var counted int64
			ingester := NewIngester(appendFunc(func(cluster string, batch model.Batch) error {
				if test.storeErr == nil && len(batch.Entries) > 0 {
					storedIn = cluster
				}
				return test.storeErr
			}), Limits{Limits: intake.Limits{Body: 64 << 10}}, parse.Options{}, func(o model.Outcomes) { counted += o.Total() }, zap.NewNop())

			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/logs?"+test.query, test.body)
			request.Header.Set("Content-Encoding", test.encoding)
			reply := httptest.NewRecorder()
			ingester.ServeHTTP(reply, request)

			if body := reply.Body.String(); reply.Code != test.status || !strings.Contains(body, test.says) || len(body) > 3500 {
				t.Errorf("got %d %s, want a short %d with %q", reply.Code, body, test.status, test.says)
			}
			if storedIn != test.storedIn || (counted > 0) != (test.status == http.StatusOK) {
				t.Errorf("stored in %q and counted %d", storedIn, counted)
			}
		})
	}
}
