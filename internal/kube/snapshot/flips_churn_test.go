package snapshot

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestTrackerFindsRewritesAndReverts(t *testing.T) {
	set := func(section, field string, value int, manager string, second int) string {
		return kilnVersion("", fmt.Sprintf(`%q:{%q:%d}`, section, field, value), managed(manager, second, fmt.Sprintf(`{"f:%s":{"f:%s":{}}}`, section, field)))
	}
	for name, test := range map[string]struct {
		version           func(i int) string
		rewrites, reverts string
	}{
		"a new value every second": {version: func(i int) string { return set("status", "checked", i, "stoker", i) }, rewrites: "status.checked [stoker] 19"},
		"a new value at each poll": {version: func(i int) string { return set("status", "checked", i, "stoker", i*10) }},
		"two managers, slowly": {
			version: func(i int) string { return set("spec", "replicas", i%2, inTurn(i), i*300) }, reverts: "spec.replicas [glazer stoker] 18",
		},
		"two managers, hours apart":    {version: func(i int) string { return set("spec", "heat", i%2, inTurn(i), i*3600) }},
		"two managers, never back":     {version: func(i int) string { return set("spec", "heat", i, inTurn(i), i*10) }},
		"one manager's own status":     {version: func(i int) string { return set("status", "phase", i%2, "stoker", i*10) }},
		"a scaler":                     {version: func(i int) string { return set("spec", "replicas", i%2, "stoker", i*60) }},
		"one manager with two desires": {version: func(i int) string { return set("data", "glaze", i%2, "stoker", i*30) }, reverts: "data.glaze [stoker] 18"},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker Tracker
			var last Record
			for i := range 20 {
				var err error
				if last, err = tracker.Observe([]byte(test.version(i))); err != nil {
					t.Fatal(err)
				}
			}
			describe := func(c *model.Churn) string {
				if c == nil {
					return ""
				}
				return fmt.Sprint(c.Field, " ", c.Managers, " ", c.Count)
			}
			if rewrites, reverts := describe(last.Snapshot.Rewrites), describe(last.Snapshot.Reverts); rewrites != test.rewrites || reverts != test.reverts {
				t.Errorf("got rewrites %q and reverts %q, want %q and %q", rewrites, reverts, test.rewrites, test.reverts)
			}
		})
	}
}

func TestPatched(t *testing.T) {
	for patch, want := range map[string][]string{
		`{"metadata":{"resourceVersion":"7"},"spec":{"replicas":2}}`:                                    {"spec.replicas"},
		`{"spec":{"$setElementOrder/shelves":[{"name":"top"}],"shelves":[{"name":"top","load":1}]}}`:    {"spec.shelves[top].load"},
		`[{"op":"test","path":"/spec/heat"},{"op":"replace","path":"/metadata/labels/clay.test~1hot"}]`: {"metadata.labels.clay.test/hot"},
		`{"spec":{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1}}`:                                          nil,
		``: nil,
	} {
		if diff := cmp.Diff(want, Patched([]byte(patch))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", patch, diff)
		}
	}
}
