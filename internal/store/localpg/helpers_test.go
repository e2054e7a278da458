package localpg

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const ownerDirVariable = "LOCALPG_TEST_OWNER_DIR"

// TestMain lets the test binary stand in for a server that tests can signal.
func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		server, err := Start(context.Background(), quickOptions(dir))
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(server.URL())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	m.Run()
}

// startOwner starts Postgres from another process, which leads a process group
// as a shell's job does.
func startOwner(t *testing.T, dir string) (owner *exec.Cmd, url string) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	owner = exec.CommandContext(t.Context(), self)
	owner.Env = append(os.Environ(), ownerDirVariable+"="+dir)
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	owner.Stderr = os.Stderr
	_, err = owner.StdinPipe()
	check(t, err)
	out, err := owner.StdoutPipe()
	check(t, err)
	check(t, owner.Start())
	_, err = fmt.Fscanln(out, &url)
	check(t, err)
	return owner, url
}

func quickOptions(dir string) Options {
	return Options{Dir: dir, Settings: map[string]string{"fsync": "off"}}
}

// reachableDir is short and, unlike t.TempDir, open to the account that root drops to.
func reachableDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "localpg-") //nolint:usetesting // See above.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	server, err := Start(ctx, opts)
	check(t, err)
	t.Cleanup(func() { check(t, server.Stop(context.WithoutCancel(t.Context()))) })
	return server
}

// query runs sql and returns the first value of its last result, if any.
func query(t *testing.T, url, sql string) (value string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	check(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		value = string(rows[0][0])
	}
	return value
}

func writeMark(t *testing.T, url string) {
	t.Helper()
	query(t, url, "CREATE TABLE mark AS SELECT 'kept' AS word")
}

func expectMark(t *testing.T, url string) {
	t.Helper()
	if got := query(t, url, "SELECT word FROM mark"); got != "kept" {
		t.Fatalf("the mark is %q", got)
	}
}

func postmasterPID(t *testing.T, dir string) int {
	t.Helper()
	file, err := readPIDFile(filepath.Join(dir, "postgres"))
	check(t, err)
	if file.pid <= 1 {
		t.Fatalf("postmaster.pid names process %d", file.pid)
	}
	return file.pid
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o755))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
