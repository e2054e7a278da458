package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// failures logs six failed passes over one Buoy in the two minutes up to noon.
func failures(log *strings.Builder, controller, name string) {
	for i := range 6 {
		at := noon().Add(time.Duration(i-6) * 20 * time.Second).Format(time.RFC3339)
		fmt.Fprintf(log, `{"level":"error","ts":%q,"msg":"Reconciler error","controller":%q,"controllerGroup":"tides.test",`+
			`"controllerKind":"Buoy","namespace":"coast","name":%q,"reconcileID":"%[3]s-%d","error":"the anchor drags"}`+"\n",
			at, controller, name, i)
	}
}

func TestOneBugOnManyObjectsIsFewSeries(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t), ExternalURL: "https://watch.test"})
	scrape := func(problems int, says ...string) {
		t.Helper()
		s.settle()
		text := s.expect("GET /metrics", "", 200, says...)
		series := strings.Count(text, "\n") - strings.Count(text, "# HELP ") - strings.Count(text, "# TYPE ")
		if got := strings.Count(text, "\nloopwatch_problem_objects{"); got != problems || series >= 500 {
			t.Errorf("got %d problems in %d series, want %d in under 500", got, series, problems)
		}
		t.Logf("%d problems: %d series", problems, series)
	}
	// Each handler's histogram appears with its first request.
	s.expect("GET /", "", 200)
	s.expect("GET /nowhere", "", 404)
	s.expect("GET /api/v1/problems", "", 200)

	var bug, healthy, others strings.Builder
	for i := range 2000 {
		failures(&bug, "mooring", fmt.Sprint("buoy-", i))
	}
	for i := range 19 {
		controller, name := fmt.Sprint("tide-", i), fmt.Sprint("calm-", i)
		healthy.WriteString(strings.ReplaceAll(passes(name, 2), `"buoy"`, `"`+controller+`"`))
		for j := range 4 {
			failures(&others, controller, fmt.Sprint("float-", i, "-", j))
		}
	}
	s.expect("POST /api/v1/logs", bug.String()+healthy.String(), 200)
	scrape(1, `severity="warning",type="error-loop"} 2000`, `loopwatch_problem_worst_object_info{object="Buoy coast/buoy-`,
		`loopwatch_external_url_info{url="https://watch.test"} 1`,
		`loopwatch_http_requests_total{code="401",handler="logs"} 0`, `loopwatch_http_requests_total{code="429",handler="otlp"} 0`)
	s.expect("POST /api/v1/logs", others.String(), 200)
	scrape(20)
}

func TestADetectorLimitIsCounted(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	var log strings.Builder
	for i := range 130 {
		log.WriteString(strings.ReplaceAll(passes("crowded", 1), `"buoy"`, fmt.Sprintf(`"tide-%d"`, i)))
	}
	s.expect("POST /api/v1/logs", log.String(), 200)
	s.settle()
	s.expect("GET /metrics", "", 200, `loopwatch_detector_limit_hits_total{limit="controllers"} 1`, `loopwatch_detector_limit_hits_total{limit="pods"} 0`)
}

func TestParseExternalURL(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "https://watch.test/": "https://watch.test", "http://[::1]:9470": "http://[::1]:9470",
	} {
		if got, err := parseExternalURL(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"watch.test", "watch.test:9470", "ftp://watch.test", "https://", "https://me:sesame@watch.test", "https://watch.test/?a"} {
		if _, err := parseExternalURL(text); err == nil || !strings.Contains(err.Error(), "--external-url") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
