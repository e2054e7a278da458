package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestLogTextStaysText(t *testing.T) {
	filters := "?" + url.Values{"q": {markup}, "operator": {markup}, "cluster": {markup}}.Encode()
	for _, path := range []string{"/", "/incidents", "/sources", "/incidents/" + one, "/problems/" + one, "/objects/" + one} {
		reply := new(fakeStore).send(t, path+filters, "", "")
		page := reply.Body.String()
		if reply.Code != http.StatusOK || strings.Count(page, "<script") != 1 || !strings.Contains(page, "&lt;script&gt;") {
			t.Errorf("%s: got %d\n%s", path, reply.Code, page)
		}
		if strings.ContainsAny(page, "\x1b\u202e\u0085") {
			t.Errorf("%s has a control character", path)
		}
		if !strings.Contains(page, "Signed in as <strong>night-shift</strong></span></header>") {
			t.Errorf("%s does not say who is signed in", path)
		}
		policy := reply.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || strings.Contains(page, "style=") {
			t.Errorf("%s has no strict policy, or breaks it", path)
		}
	}
}

func TestWhatPagesSay(t *testing.T) {
	for _, test := range []struct {
		path   string
		store  fakeStore
		status int
		says   string
	}{
		{"/static/style.css", fakeStore{}, 200, "color-scheme"},
		{"http://watch.test:81/", fakeStore{empty: true}, 200, "host: watch.test\n      port: 81\n      uri:"},
		{"https://watch.test/", fakeStore{empty: true}, 200, "--scan --for 90s --server 'https://watch.test:443'"},
		{"https://watch.test/", fakeStore{empty: true}, 200, "port: 443\n      tls: on"},
		{"/?q=kiln", fakeStore{}, 200, `href="/?objects-after=more&amp;q=kiln#objects"`},
		{"/?q=+kiln", fakeStore{}, 200, `name="q" value="kiln"`},
		{"/?cluster=west&type=stalled", fakeStore{}, 200, `<option value="west" selected>`},
		{"/?cluster=west&type=stalled", fakeStore{}, 200, `<option selected>stalled`},
		{"/?severity=info", fakeStore{}, 200, "severity: info ×"},
		{"/", fakeStore{}, 200, "gone since v1.4.3: 2,000 passes without it"},
		{"/problems/" + one, fakeStore{}, 200, "First seen in v1.4.2"},
		{"/problems/" + one, fakeStore{}, 200, "<strong>Regressed</strong>"},
		{"/objects/" + one, fakeStore{}, 200, `<a href="#lines-failures">3 failures</a>`},
		{"/objects/" + one, fakeStore{}, 200, `href="https://logs.test/?q=%22%3E%3Cscript`},
		{"/objects/" + one, fakeStore{}, 200, `\u202e`},
		{"/", fakeStore{}, 200, "The latest from a log arrived 1 h ago."},
		{"/sources", fakeStore{}, 200, ">quiet<"},
		{"/sources", fakeStore{}, 200, ">Collector<"},
		{"/sources", fakeStore{}, 200, "<li>May not list "},
		{"/sources", fakeStore{}, 200, "has sent no snapshots."},
		{"/incidents/0000000000000002", fakeStore{}, 307, "/incidents/" + one},
		{"/problems/0000000000000002", fakeStore{}, 307, "/problems/" + one},
		{"/objects/nonsense", fakeStore{}, 404, "Not found"},
		{"/problems/" + one, fakeStore{err: query.ErrNotFound}, 404, "Not found"},
		{"/?range=2d", fakeStore{}, 200, `value="2d" selected>Last 2 d`},
		{"/objects/" + one + "?range=2d", fakeStore{}, 200, "range=2d"},
		{"/?range=-2d", fakeStore{}, 400, "the range must be"},
		{"/?range=soon", fakeStore{}, 400, "the range must be"},
		{"/?type=gremlin", fakeStore{}, 400, "no type of incident"},
		{"/?severity=dire", fakeStore{}, 400, "unknown severity"},
		{"/?q=%00", fakeStore{}, 400, "must be text"},
		{"/sources", fakeStore{err: query.ErrBadCursor}, 400, "no page of this list"},
		{"/", fakeStore{err: fmt.Errorf("hunter2: %w", store.ErrStalled)}, 503, "Cannot tell: the database cannot be reached"},
		{"/", fakeStore{err: context.DeadlineExceeded}, 503, "Cannot tell: the database did not answer in time"},
		{"/", fakeStore{err: errors.New("hunter2")}, 500, "Cannot tell: loopwatch failed"},
	} {
		reply := test.store.send(t, test.path, "", "")
		if page := reply.Body.String(); reply.Code != test.status || !strings.Contains(page, test.says) || strings.Contains(page, "hunter2") {
			t.Errorf("%s: got %d, want %d with %q\n%s", test.path, reply.Code, test.status, test.says, page)
		}
	}
}

func TestTheAddressHoldsTheFilters(t *testing.T) {
	var f fakeStore
	f.send(t, "/?q=+kiln&cluster=west&namespace=&range=1h&type=stalled&objects-after=more", "", "")
	if q := f.asked; q.Get("q") != "kiln" || q.Get("cluster") != "west" || q.Get("type") != "stalled" || q.Get("since") != "1h0m0s" || q.Cursor != "more" {
		t.Errorf("asked for %+v", q)
	}
}

func TestTriage(t *testing.T) {
	const path, by = "/problems/" + one + "/triage", "night-shift"
	for form, want := range map[string]model.Triage{
		"action=acknowledge":         {State: model.TriageAcknowledged, By: by},
		"action=resolve":             {State: model.TriageResolved, By: by},
		"action=unmute&reason=early": {State: model.TriageAcknowledged, By: by, Reason: "early"},
		"action=mute&for=2d+3h&reason=x&was=regressed&was-at=1777896000000000000": {State: model.TriageMuted, By: by, Reason: "x", Until: model.At(noon().Add(51 * time.Hour))},
		"action=reopen":                   {State: model.TriageNew, By: by},
		"action=mute&for=8h&reason=known": {State: model.TriageMuted, By: by, Reason: "known", Until: model.At(noon().Add(8 * time.Hour))},
	} {
		var f fakeStore
		if reply := f.send(t, path, form, "cross-site"); reply.Code != http.StatusForbidden || f.triaged.State != "" {
			t.Errorf("%s from another site: got %d and %+v", form, reply.Code, f.triaged)
		}
		reply := f.send(t, path, form, "same-origin")
		if reply.Code != http.StatusSeeOther || reply.Header().Get("Location") != "/problems/"+one || f.triaged != want {
			t.Errorf("%s: got %d and %+v", form, reply.Code, f.triaged)
		}
	}
	for form, says := range map[string]string{
		"action=mute&for=1h":                "a mute needs a reason",
		"action=mute&for=ever&reason=typed": `value="typed"`,
		"action=delete":                     "the action must be",
		strings.Repeat("x", maxFormBytes+1): "too large",
	} {
		var f fakeStore
		if reply := f.send(t, path, form, "same-origin"); reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), says) || f.triaged.State != "" {
			t.Errorf("%.40s: got %d, want 400 with %q", form, reply.Code, says)
		}
	}
}
