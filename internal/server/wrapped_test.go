package server

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestAnUnknownWrapperLeavesTheVerdictInDoubtForAnHour(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs", passes("north", 2)+`{"said":`+strconv.Quote(passes("south", 1))+"}\n", 200, `"wrapped":1`, "jq -rc")
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, "Cannot tell: records from", "unknown form")
	s.expect("GET /api/v1/sources", "", 200, `"kind":"unknown-wrapper"`, ".said")

	s.elapsed.Store(int64(61 * time.Minute))
	s.expect("POST /api/v1/logs", passes("north", 3), 200)
	s.settle()
	if got := s.expect("GET /api/v1/verdict", "", 200); strings.Contains(got, "unknown form") {
		t.Errorf("got %s", got)
	}
}
