package server

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

const childVariable = "SERVER_TEST_CHILD"

// runAsChild lets the test binary stand in for the program, so that a test can signal it.
func runAsChild() int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

func TestLosingTheTerminalIsAnOrderlyStop(t *testing.T) {
	// A child inherits an ignored signal, as under nohup, but not a handled one.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}

	for _, stop := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		child := exec.CommandContext(t.Context(), self, "--listen=127.0.0.1:0", "--database-url="+pgtest.URL(t))
		child.Env = append(os.Environ(), childVariable+"=1")
		output, err := child.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		child.Stderr = child.Stdout
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if strings.Contains(lines.Text(), "is ready") {
				break
			}
		}
		_ = output.Close()
		if err := child.Process.Signal(stop); err != nil {
			t.Fatal(err)
		}
		if err := child.Wait(); err != nil {
			t.Errorf("%v with nobody reading the log: got %v, want exit 0", stop, err)
		}
	}
}
