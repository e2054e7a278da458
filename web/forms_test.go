package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestWhatFormsAndTheirPagesSay(t *testing.T) {
	const problem, mute = "/problems/" + one, "action=mute&for=2d&reason=typed"
	expired := model.Triage{State: model.TriageAcknowledged, Expired: true, At: model.At(noon().Add(-day)), Until: model.At(noon().Add(-time.Hour))}
	for _, test := range []struct {
		path, form string
		store      fakeStore
		status     int
		says       []string
	}{
		{problem, "", fakeStore{}, 200, []string{`name="was" value="regressed"`, `value="1777896000000000000"`, "“earlier”", "<p>It was seen in ", "Before it was regrouped"}},
		{problem, "", fakeStore{triaged: expired}, 200, []string{"mute expired 1 h ago", "<strong>Mute expired</strong>", `value="acknowledge"`}},
		{problem + "/triage", mute + "&was=new&was-at=0", fakeStore{}, 409, []string{"Nothing was saved", "triage changed", `value="typed"`, "data-refresh"}},
		{problem + "/triage", mute + "&was=new", fakeStore{}, 400, []string{"Nothing was saved", "incomplete"}},
		{problem + "/triage", mute, fakeStore{err: store.ErrStalled}, 503, []string{"Nothing was saved", "cannot be reached", `value="typed"`, "data-refresh"}},
		{problem + "/triage", mute, fakeStore{err: fmt.Errorf("%w: %w", store.ErrUnconfirmed, store.ErrStalled)}, 503, []string{"Cannot tell whether"}},
		{problem + "/triage", mute, fakeStore{err: query.ErrNotFound}, 404, []string{"Nothing was saved"}},
		{problem + "/triage", "", fakeStore{}, 303, []string{`"` + problem + `"`}},
		{"/incidents/" + one, "", fakeStore{}, 200, []string{"data-refresh", `id="title" class="title" data-live`, `id="facts" data-live`}},
		{"/", "", fakeStore{}, 200, []string{`Worst: <a class="name" href="/objects/`}},
		{"/?cluster=gone", "", fakeStore{}, 200, []string{"<h1>Cannot tell: cluster gone is retired", "In the other clusters: ", "Open in retired clusters"}},
		{"/", "", fakeStore{allRetired: true}, 200, []string{"<h1>Cannot tell: every cluster is retired", "Open in retired clusters"}},
		{"/sources?operator=kiln&q=bell", "", fakeStore{}, 200, []string{`value="restore"`}},
		{"/sources", "", fakeStore{}, 200, []string{`name="cluster" value="trial"`, `value="restore"`, "Retire this collector"}},
		{"/sources/retire", "action=retire&cluster=busy", fakeStore{err: store.ErrStillSending}, 409, []string{"Nothing was saved", "still sending"}},
		{"/sources/retire", "action=delete", fakeStore{}, 400, []string{"the action must be"}},
	} {
		reply := test.store.send(t, test.path, test.form, "same-origin")
		for _, says := range test.says {
			if reply.Code != test.status || !strings.Contains(reply.Body.String(), says) {
				t.Errorf("%s %s: got %d, want %d with %q\n%s", test.path, test.form, reply.Code, test.status, says, reply.Body)
			}
		}
	}
	if page := new(fakeStore).send(t, "/sources", "", "").Body.String(); strings.Contains(page, `value="busy"`) {
		t.Error("a cluster that still sends is offered for retiring")
	}
}

func TestRetiring(t *testing.T) {
	for form, want := range map[string]string{
		"action=retire&cluster=trial&reason=over": "retire trial over night-shift",
		"action=restore&cluster=trial":            "restore trial",
		"action=retire-collector&source=" + one:   "collector " + one,
	} {
		var f fakeStore
		if reply := f.send(t, "/sources/retire", form, "cross-site"); reply.Code != http.StatusForbidden || f.retired != "" {
			t.Errorf("%s from another site: got %d and %q", form, reply.Code, f.retired)
		}
		if reply := f.send(t, "/sources/retire", form, "same-origin"); reply.Code != http.StatusSeeOther || f.retired != want {
			t.Errorf("%s: got %d and %q", form, reply.Code, f.retired)
		}
	}
}
