package snapshot

import (
	"slices"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestAWriteThatRemovesAFieldHasUnknownFields(t *testing.T) {
	var tracker Tracker
	kiln := Record{Type: model.Type{Kind: "Kiln"}}
	for _, step := range []struct {
		spec string
		want []string
	}{
		{`{"heat":1}`, nil},
		{`{"heat":2,"door":"shut"}`, []string{"spec.door", "spec.heat"}},
		{`{"heat":3}`, nil}, // Naming only heat would hide that it undid the write before.
		{`{"heat":4}`, []string{"spec.heat"}},
	} {
		if got := tracker.Changed(kiln, []byte(`{"spec":`+step.spec+`}`)); !slices.Equal(got, step.want) {
			t.Errorf("%s: got %q, want %q", step.spec, got, step.want)
		}
	}
}
