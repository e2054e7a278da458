package snapshot

import (
	"fmt"
	"testing"
)

func TestTheTallyNamesWhoCausesTheWrites(t *testing.T) {
	const manager = "kube-controller-manager"
	for want, writers := range map[string][]string{
		"sync scaler spec.replicas":          {"sync", "scaler", "sync", "scaler"},
		"sync " + manager + " spec.replicas": {manager, "sync", manager, "sync"},
		manager + "  status.f0":              {"kubectl"},
	} {
		var tally writeTally
		for _, writer := range writers {
			for range 4 {
				tally.count++
				for field := range keptChanges - 1 {
					tally.addChange(manager, fmt.Sprint("status.f", field))
				}
			}
			tally.count++
			tally.addChange(writer, "spec.replicas")
		}
		if w := tally.summary(); w.Writer+" "+w.OtherWriter+" "+w.Field != want {
			t.Errorf("got %+v, want %s", w, want)
		}
	}
}
