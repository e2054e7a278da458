// Package pgtest gives each test an empty database on a real, private Postgres.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/store/localpg"
)

const timeout = 2 * time.Minute

// shared is the test binary's Postgres. TestMain has no other way to hand a
// value to the tests.
var shared *instance

type instance struct {
	once      sync.Once
	err       error
	server    *localpg.Server
	removeDir func() error
	databases atomic.Int64
}

// Run runs the tests, then stops Postgres if any of them started it.
func Run(m *testing.M) int {
	shared = new(instance)
	code := m.Run()
	if err := shared.stop(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

// URL creates an empty database, which is dropped when the test ends. It is
// safe in parallel tests, and fails the test if Postgres is not installed.
func URL(t testing.TB) string {
	t.Helper()
	if shared == nil {
		t.Fatal("pgtest: TestMain must call pgtest.Run")
	}
	shared.once.Do(func() { shared.err = shared.start() })
	if shared.err != nil {
		t.Fatalf("pgtest: %v", shared.err)
	}
	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	if err := shared.exec("CREATE DATABASE " + name + " TEMPLATE template0"); err != nil {
		t.Fatalf("pgtest: create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := shared.exec("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("pgtest: drop %s: %v", name, err)
		}
	})
	u, err := url.Parse(shared.server.URL())
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	u.Path = "/" + name
	return u.String()
}

func (i *instance) start() error {
	dir, err := os.MkdirTemp("", "loopwatch-pgtest-")
	if err != nil {
		return err
	}
	if i.removeDir, err = removeAtExit(dir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	i.server, err = localpg.Start(ctx, localpg.Options{
		Dir:      dir,
		Settings: map[string]string{"fsync": "off", "full_page_writes": "off", "max_connections": "300"},
	})
	return err
}

func (i *instance) stop() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if i.server != nil {
		err = i.server.Stop(ctx)
	}
	if i.removeDir != nil {
		err = errors.Join(err, i.removeDir())
	}
	return err
}

func (i *instance) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, i.server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// removeAtExit has dir removed when the returned function is called or this
// process dies, as it does on a panic or a test timeout. Postgres shuts itself
// down within about a minute of losing its files.
func removeAtExit(dir string) (func() error, error) {
	cmd := exec.Command("/bin/sh", "-c", `read -r _; rm -rf "$1"`, "sh", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(lifeline.Close(), cmd.Wait()) }, nil
}
