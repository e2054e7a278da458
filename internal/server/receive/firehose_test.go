package receive

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func TestFirehoseGetsItsOwnAnswer(t *testing.T) {
	message := fmt.Sprintf(`{"messageType":"DATA_MESSAGE","logEvents":[{"id":"1","timestamp":1777896000000,"message":%q}]}`, passLine)
	body := `{"requestId":"r-1","timestamp":1777896000000,"records":[{"data":"` + base64.StdEncoding.EncodeToString(gzipped(t, message)) + `"}]}`
	for status, storeErr := range map[int]error{200: nil, 503: errors.New("no route")} {
		var keys int
		store := appendFunc(func(_ string, batch model.Batch) error { keys = len(batch.Entries); return storeErr })
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/logs", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set(firehoseRequestID, "r-1")
		NewIngester(store, Limits{}, parse.Options{}, func(model.Outcomes) {}, zap.NewNop()).ServeHTTP(response, request)

		var got firehoseAnswer
		err := json.Unmarshal(response.Body.Bytes(), &got)
		if err != nil || response.Code != status || keys != 1 || got.RequestID != "r-1" || got.Timestamp == 0 || (got.ErrorMessage == "") != (storeErr == nil) {
			t.Errorf("got %d %s and %d keys, want %d", response.Code, response.Body, keys, status)
		}
	}
}
