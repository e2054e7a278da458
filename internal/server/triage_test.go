package server

import (
	"net/http"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestTriageAndTimelineOverHTTP(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs", passes("bell", 240), http.StatusOK)
	s.settle()
	problem := "/api/v1/problems/" + list[model.Problem](s, "problems").Items[0].ID.String()

	s.expect("POST "+problem+"/acknowledge", "", http.StatusOK, `"state":"acknowledged"`)
	s.expect("POST "+problem+"/mute", `{"for":"2h"}`, http.StatusBadRequest, "needs a reason")
	s.expect("POST "+problem+"/mute", `{"reason":"x","until":"9999-01-01T00:00:00Z"}`, http.StatusBadRequest, "within a year")
	s.expect("POST "+problem+"/mute", `{"reason":"x","four":"2h"}`, http.StatusBadRequest, "four")
	s.expect("POST "+problem+"/mute", `{"reason":"fix on its way","for":"2h"}`, http.StatusOK, `"until":"2026-05-04T14:00:00Z"`)
	s.expect("GET /api/v1/problems", "", http.StatusOK, `"state":"muted"`, "fix on its way")
	s.expect("POST "+problem+"/resolve", "", http.StatusOK, `"triage":{"state":"resolved"`)
	s.expect("POST "+problem+"/reopen", "", http.StatusOK, `"state":"new"`)
	s.expect("POST /api/v1/problems/0000000000000001/resolve", "", http.StatusNotFound)

	object := "/api/v1/objects/" + list[model.ObjectSummary](s, "objects").Items[0].ID.String()
	s.expect("GET "+object+"?since=1m", "", http.StatusOK, `"from":"2026-05-04T11:59:00Z"`, `"name":"buoy"`)
	s.expect("GET "+object+"?since=soon", "", http.StatusBadRequest, "since")
}
