package api

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestParseQuery(t *testing.T) {
	now := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	for raw, want := range map[string]query.Query{
		"":                           {},
		"cluster=&state=&sort=id":    {},
		"since=90m":                  {Filter: query.Filter{Since: model.At(now.Add(-90 * time.Minute))}},
		"since=2026-05-04T12:00:00Z": {Filter: query.Filter{Since: model.At(now)}},
		"sort=harm&limit=7&cursor=c": {Ranked: true, Limit: 7, Cursor: "c"},
		"cluster=east&namespace=coast&name=north&kind=Buoy&operator=tides&controller=buoy&q=a+b": {Filter: query.Filter{
			Cluster: "east", Namespace: "coast", Name: "north", Kind: "Buoy", Operator: "tides", Controller: "buoy", Text: "a b",
		}},
		"type=hot-loop&cause=unknown&state=open&severity=info,critical&problem=000000000000000a&object=000000000000000b": {Filter: query.Filter{
			Type: model.TypeHotLoop, Cause: model.CauseUnknown, State: model.StateOpen,
			Severities: []model.Severity{model.SeverityInfo, model.SeverityCritical}, Problem: new(model.ID(10)), Object: new(model.ID(11)),
		}},
	} {
		got, err := parseQuery(raw, "harm", now)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", raw, err, diff)
		}
	}
}

func TestABadParameterIsNamed(t *testing.T) {
	for _, raw := range []string{
		"limit=0", "limit=1001", "limit=many", "sort=busiest", "type=loop", "cause=gremlins", "state=closed",
		"severity=warning,", "problem=12", "object=zz", "since=yesterday", "since=-5m", "since=9999-01-01T00:00:00Z",
		"cluster=a+b", "q=%00", "name=%ff", "name=a&name=b", "namespce=coast", "q=" + strings.Repeat("x", maxParameterBytes+1),
	} {
		name, _, _ := strings.Cut(raw, "=")
		if _, err := parseQuery(raw, "harm", time.Time{}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%.40q: got %v, want an error that names %s", raw, err, name)
		}
	}
}
