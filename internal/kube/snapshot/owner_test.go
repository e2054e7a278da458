package snapshot

import (
	"fmt"
	"slices"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestEventsNameChildren(t *testing.T) {
	for _, test := range []struct {
		kind, message string
		want          []Child
	}{
		{"Tree", "Updated ConfigMap settings.", []Child{{"configmap", "north", "settings"}}},
		{"Tree", `created deployment "south/web"`, []Child{{"deployment", "south", "web"}}},
		{"Tree", "Service/south/web configured\nClusterRole/reader created", []Child{{"service", "south", "web"}, {"clusterrole", "", "reader"}}},
		{"Tree", "Waiting for Deployment web", nil},
		{"Tree", "Updated Tree plum", nil},
		{"Deployment", "Created Service web", nil},
	} {
		owner, children := ChildrenInEvent(fmt.Appendf(nil, `{"type":"Normal","involvedObject":{"kind":%q,"namespace":"north","name":"quince"},"message":%q}`, test.kind, test.message))
		if !slices.Equal(children, test.want) || len(children) > 0 && (owner.Name != "quince" || !owner.ByEvent) {
			t.Errorf("%q: got %v of %+v, want %v", test.message, children, owner, test.want)
		}
	}
}

func TestALiveObjectHasItsOwnerAndItsWrites(t *testing.T) {
	var tracker Tracker
	var last Record
	for n := range 21 {
		last, _ = tracker.ObserveLive(fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"conf","namespace":"north",
			"ownerReferences":[{"kind":"Tree","name":"plum"},{"kind":"Tree","name":"quince","controller":true}],
			"managedFields":[{"manager":"grafter","time":"2026-03-02T09:00:00Z","fieldsV1":{"f:data":{}}}]},"data":{"a":"%d","stamp":"%d"}}`, n/5, n), model.Time(n+1))
	}
	if s, want := last.Snapshot, (model.Writes{Count: 20, Since: 1, Writer: "grafter", Field: "data.stamp", Run: last.Snapshot.Writes.Run}); *s.Writes != want || s.Owner.Name != "quince" {
		t.Errorf("got %+v and %+v", s.Writes, s.Owner)
	}
}
