package detect_test

import (
	"os"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestMain(m *testing.M) {
	logtest.Seed(60)
	os.Exit(m.Run())
}

const (
	ms     = time.Millisecond
	second = time.Second
	minute = time.Minute
)

var quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}
