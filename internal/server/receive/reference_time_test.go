package receive

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func TestTheReferenceTimeGivesKlogItsYear(t *testing.T) {
	var year int
	ingester := NewIngester(appendFunc(func(_ string, batch model.Batch) error {
		year = batch.Sources[0].LastLine.UTC().Year()
		return nil
	}), Limits{Limits: intake.DefaultLimits()}, parse.Options{Now: time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC).UTC}, func(model.Outcomes) {}, zap.NewNop())

	for _, test := range []struct {
		query        string
		status, year int
	}{
		{"near=2019-02-27T10:00:00Z", http.StatusOK, 2019},
		{"", http.StatusOK, 2030}, // and not the year of the request before
		{"near=yesterday", http.StatusBadRequest, 0},
	} {
		year = 0
		answer, body := httptest.NewRecorder(), strings.NewReader("I0301 08:00:00.000100 1 kiln.go:40] warm\n")
		ingester.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/logs?"+test.query, body))
		if answer.Code != test.status || year != test.year {
			t.Errorf("%q: status %d and year %d, want %d and %d", test.query, answer.Code, year, test.status, test.year)
		}
	}
}
