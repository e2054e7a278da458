package receive

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func deflated(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	if _, err := io.WriteString(writer, text); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return packed.String()
}

func TestPostOTLP(t *testing.T) {
	const jsonType, protobufType = "application/json", "application/x-protobuf"
	export := func(more string) string {
		return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":` + strconv.Quote(passLine) + `}}` + more + `]}]}]}`
	}
	const numberBody = "\x0a\x08\x12\x06\x12\x04\x2a\x02\x18\x07" // one record, whose body is 7
	away, packed := errors.New("no route"), deflated(t, export(""))
	for name, test := range map[string]struct {
		contentType, encoding, body string
		storeErr                    error
		status                      int
		begins                      string
		stored                      bool
	}{
		"JSON":             {body: export(""), status: 200, begins: "{}", stored: true},
		"deflate":          {encoding: "deflate", body: packed, status: 200, begins: "{}", stored: true},
		"deflate cut off":  {encoding: "deflate", body: packed[:len(packed)-2], status: 400, begins: `{"code":3,"message":"corrupt zlib`},
		"JSON in part":     {body: export(`,{"body":7}`), status: 200, begins: `{"partialSuccess":{"rejectedLogRecords":"1",`, stored: true},
		"JSON cut off":     {body: export("")[:40], status: 400, begins: `{"code":3,"message":"not an OTLP`},
		"JSON not stored":  {body: export(""), storeErr: away, status: 503, begins: `{"code":14,`},
		"too large":        {encoding: "deflate", body: deflated(t, strings.Repeat(" ", 1<<20)), status: 413, begins: `{"code":3,`},
		"protobuf, empty":  {contentType: protobufType, status: 200},
		"protobuf in part": {contentType: protobufType, body: numberBody, status: 200, begins: "\x0a\x3b\x08\x01\x12\x37skipped 1 malformed"},
		"protobuf cut off": {contentType: protobufType, body: numberBody[:5], status: 400, begins: "\x08\x03\x12"},
		"protobuf, away":   {contentType: protobufType, body: numberBody, storeErr: away, status: 503, begins: "\x08\x0e\x12"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := false
			ingester := NewIngester(appendFunc(func(cluster string, batch model.Batch) error {
				stored = test.storeErr == nil && len(batch.Entries) > 0 && cluster == "coast"
				return test.storeErr
			}), Limits{Limits: intake.Limits{Body: 64 << 10}}, parse.Options{}, func(model.Outcomes) {}, zap.NewNop())

			contentType := cmp.Or(test.contentType, jsonType)
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, OTLPPath+"?cluster=coast", strings.NewReader(test.body))
			request.Header.Set("Content-Type", contentType)
			request.Header.Set("Content-Encoding", test.encoding)
			reply := httptest.NewRecorder()
			ingester.ServeOTLP(reply, request)

			if body := reply.Body.String(); reply.Code != test.status || !strings.HasPrefix(body, test.begins) || test.begins == "" && body != "" {
				t.Errorf("got %d %q, want %d %q", reply.Code, body, test.status, test.begins)
			}
			if header := reply.Header(); header.Get("Content-Type") != contentType || (header.Get("Retry-After") != "") != (test.status == 503) {
				t.Errorf("got the headers %v", header)
			}
			if stored != test.stored {
				t.Errorf("stored is %v", stored)
			}
		})
	}
}
