package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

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

func TestAnActionOnAChangedStateIsRefusedAndHistoryIsKept(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs", passes("bell", 240), http.StatusOK)
	s.settle()
	problem := "/api/v1/problems/" + list[model.Problem](s, "problems").Items[0].ID.String()

	const untouched = `"was":{"state":"new","at":null}`
	s.expect("GET "+problem, "", http.StatusOK, `"history":[]`)
	s.expect("POST "+problem+"/mute", `{"reason":"mine","for":"1m",`+untouched+`}`, http.StatusOK)
	s.expect("POST "+problem+"/acknowledge", `{`+untouched+`}`, http.StatusConflict, "has changed")
	s.expect("GET "+problem, "", http.StatusOK, `"triage":{"state":"muted"`)

	s.elapsed.Store(int64(time.Minute))
	s.expect("GET "+problem, "", http.StatusOK, `"triage":{"state":"acknowledged"`, `"expired":true`)
	s.expect("POST "+problem+"/resolve", `{"reason":"fixed","was":{"state":"acknowledged","at":"2026-05-04T12:00:00Z"}}`, http.StatusOK,
		`"history":[{"state":"resolved","reason":"fixed"`, `},{"state":"muted","reason":"mine"`)
}

func TestARetiredClusterCountsAgainOnceItSends(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	const trial = `{"cluster":"eu/trial","reason":"tried once"}`
	s.expect("POST /api/v1/logs/eu/trial", passes("bell", 240), http.StatusOK)
	s.settle()
	s.expect("POST /api/v1/clusters/retire", trial, http.StatusConflict, "still sending")
	s.expect("POST /api/v1/clusters/retire", `{"cluster":"typo"}`, http.StatusNotFound, "typo")
	s.expect("POST /api/v1/clusters/retire", `{}`, http.StatusBadRequest, "cluster")

	s.elapsed.Store(int64(11 * time.Minute))
	s.expect("POST /api/v1/logs/prod", passes("horn", 1), http.StatusOK)
	s.settle()
	counts := func(want bool) {
		t.Helper()
		if verdict := s.expect("GET /api/v1/verdict", "", http.StatusOK); strings.Contains(verdict, `"state":"ok"`) == want {
			t.Errorf("want the cluster counted: %v, got %s", want, verdict)
		}
		if data, err := s.store.AlertData(t.Context(), 10, 10); err != nil || (len(data.Arrivals) == 2) != want {
			t.Errorf("want the cluster counted: %v, got %+v, %v", want, data, err)
		}
	}
	counts(true)
	s.expect("POST /api/v1/clusters/retire", trial, http.StatusNoContent)
	counts(false)
	s.expect("GET /api/v1/clusters", "", http.StatusOK, `"retired":{"reason":"tried once"`, `"last_arrival":"2026-05-04T12:11:00Z"`)
	s.expect("GET /api/v1/objects?cluster=eu/trial", "", http.StatusOK, "bell")
	s.expect("POST /api/v1/clusters/restore", trial, http.StatusNoContent)
	s.expect("POST /api/v1/clusters/restore", trial, http.StatusNotFound)
	counts(true)

	s.expect("POST /api/v1/clusters/retire", trial, http.StatusNoContent)
	s.expect("POST /api/v1/logs/eu/trial", passes("gong", 1), http.StatusOK)
	s.settle()
	if clusters := s.expect("GET /api/v1/clusters", "", http.StatusOK); strings.Contains(clusters, "tried once") {
		t.Errorf("still retired: %s", clusters)
	}
}
