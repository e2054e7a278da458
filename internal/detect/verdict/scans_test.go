package verdict

import (
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestWhatScansCouldNotSee(t *testing.T) {
	scan := func(at time.Duration, unseen ...string) coverage.Source {
		return coverage.Source{Cluster: "east", Scan: &model.Heartbeat{At: model.Time(at), Unseen: unseen}}
	}
	f := Facts{Sources: []coverage.Source{
		scan(0, "Long since mended."), scan(time.Hour, "API groups are slow.", "May not list pods.", "."), scan(time.Hour-time.Minute, "May not list pods.", "Ärger."),
	}}
	want := []string{"API groups are slow.", "May not list pods.", "Ärger."}
	if got := Of(f); got.Summary != "Cannot tell: API groups are slow." || !slices.Equal(got.Unseen, want) {
		t.Errorf("got %+v", got)
	}
	f.Warning = 1
	if got := Of(f); got.Summary != "1 problem worth a ticket, and there may be worse." {
		t.Errorf("with a warning: got %+v", got)
	}
}
