package coverage

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestACrashAtStartIsNotBlamedOnTheLogsSettings(t *testing.T) {
	read := model.Reading{Lines: 4, Used: 1, Understood: 3, Conduct: model.Conduct{Milestones: []model.Milestone{{Exit: true}}}}
	if gaps := Describe("east", model.Workload{Name: "stoker"}, read).Gaps; len(gaps) != 1 || !strings.HasPrefix(gaps[0].Step, "Fix the crash") {
		t.Errorf("got %+v", gaps)
	}
	read.Lines = 4000
	if gaps := Describe("east", model.Workload{Name: "stoker"}, read).Gaps; len(gaps) != 2 || !strings.HasPrefix(gaps[0].Step, "Raise") {
		t.Errorf("for a long log, got %+v", gaps)
	}
}
