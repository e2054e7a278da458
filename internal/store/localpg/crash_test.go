package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
)

func TestTakesOverFromAServerThatWasKilled(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"kill -9": syscall.SIGKILL, "Ctrl-C": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := reachableDir(t)
			owner, url := startOwner(t, dir)
			orphan := postmasterPID(t, dir)
			// A terminal signals the whole group; Postgres must not be in it.
			check(t, errors.Join(syscall.Kill(-owner.Process.Pid, signal), owner.Process.Kill()))
			_ = owner.Wait()
			writeMark(t, url)

			expectMark(t, start(t, quickOptions(dir)).URL())
			if postmasterPID(t, dir) == orphan {
				t.Error("the old Postgres is still running")
			}
		})
	}
}

func TestRestartsAPostgresThatDies(t *testing.T) {
	t.Parallel()
	restarted := make(chan struct{}, 1)
	opts := quickOptions(reachableDir(t))
	opts.Logger = zaptest.NewLogger(t).WithOptions(zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == "private Postgres restarted" {
			restarted <- struct{}{}
		}
		return nil
	}))
	url := start(t, opts).URL()
	writeMark(t, url)
	check(t, syscall.Kill(postmasterPID(t, opts.Dir), syscall.SIGKILL))
	select {
	case <-restarted:
	case <-time.After(time.Minute):
		t.Fatal("Postgres was not restarted")
	}
	expectMark(t, url)
}

func TestAStalePIDFileHarmsNoStranger(t *testing.T) {
	t.Parallel()
	dir := reachableDir(t)
	first := start(t, quickOptions(dir))
	writeMark(t, first.URL())
	check(t, first.Stop(t.Context()))

	// After a reboot, the old process id belongs to something else of the same user.
	stranger := exec.CommandContext(t.Context(), "cat")
	stranger.SysProcAttr = &syscall.SysProcAttr{Credential: first.folder.account.credential}
	input, err := stranger.StdinPipe()
	check(t, err)
	check(t, stranger.Start())
	data := first.folder.dataDir
	stale := fmt.Sprintf("%d\n%s\n1700000000\n%s\n%s\n\n\nready\n", stranger.Process.Pid, data, port, data)
	writeFile(t, filepath.Join(data, pidFileName), stale)
	writeFile(t, socketPath(data, port)+".lock", stale)

	expectMark(t, start(t, quickOptions(dir)).URL())
	check(t, input.Close())
	check(t, stranger.Wait())
}

func TestLeavesAPostgresStartedByHandRunning(t *testing.T) {
	t.Parallel()
	dir := reachableDir(t)
	first := start(t, quickOptions(dir))
	check(t, first.Stop(t.Context()))
	pgCtl := func(args ...string) {
		cmd := exec.Command(filepath.Join(first.folder.programs.dir, "pg_ctl"), append(args, "--wait", "-D", first.folder.dataDir)...)
		cmd.Dir, cmd.Env = "/", childEnv()
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: first.folder.account.credential}
		check(t, cmd.Run())
	}
	pgCtl("start", "-o", "-c fsync=off -c listen_addresses= -k "+first.folder.dataDir)
	defer pgCtl("stop")

	if _, err := Start(t.Context(), quickOptions(dir)); err == nil || !strings.Contains(err.Error(), "did not start") {
		t.Fatalf("got %v, want a refusal", err)
	}
	writeMark(t, first.URL())
}

func TestStartsOverAfterAnInterruptedInitdb(t *testing.T) {
	t.Parallel()
	dir := reachableDir(t)
	halfMade := filepath.Join(dir, stagingPrefix+"123")
	writeFile(t, filepath.Join(halfMade, "PG_VERSION"), "15\n")
	writeMark(t, start(t, quickOptions(dir)).URL())
	if _, err := os.Stat(halfMade); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the half-made folder: %v", err)
	}
}
