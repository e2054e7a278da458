package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestParseQuery(t *testing.T) {
	for raw, want := range map[string]string{
		"":                           "false 0 ",
		"cluster=&state=&sort=id":    "false 0 ",
		"sort=harm&limit=7&cursor=c": "true 7 c",
	} {
		q, err := parseQuery(raw, query.IncidentList, "harm", time.Time{})
		if got := fmt.Sprintf("%t %d %s", q.Order == query.ByRank, q.Limit, q.Cursor); err != nil || got != want || q.Narrowed() {
			t.Errorf("%q: got %+v, %v", raw, q, err)
		}
	}
	q, err := parseQuery("cluster=east&q=a+b&severity=info,critical", query.IncidentList, "harm", time.Time{})
	if err != nil || q.Get("cluster") != "east" || q.Get("q") != "a b" || q.Get("severity") != "info,critical" {
		t.Errorf("got %+v, %v", q, err)
	}
}

func TestABadParameterIsNamed(t *testing.T) {
	for _, raw := range []string{
		"limit=0", "limit=1001", "limit=many", "sort=busiest", "type=loop", "cause=gremlins", "state=closed", "triage=ignored", "current_severity=dire", "until=dawn",
		"severity=warning,", "problem=12", "object=zz", "since=yesterday", "since=-5m", "since=9999-01-01T00:00:00Z",
		"cluster=a+b", "q=%00", "name=%ff", "name=a&name=b", "namespce=coast", "q=" + strings.Repeat("x", maxParameterBytes+1),
	} {
		name, _, _ := strings.Cut(raw, "=")
		if _, err := parseQuery(raw, query.IncidentList, "harm", time.Time{}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%.40q: got %v, want an error that names %s", raw, err, name)
		}
	}
}
