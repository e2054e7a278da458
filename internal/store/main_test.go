package store

import (
	"os"
	"testing"

	"github.com/loopwatch/loopwatch/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }
