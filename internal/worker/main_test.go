package worker

import (
	"os"
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestMain(m *testing.M) {
	logtest.Seed(40)
	os.Exit(pgtest.Run(m))
}
