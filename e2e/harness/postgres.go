package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Postgres is a server of one test's own, on loopback, which the test may crash and stall.
type Postgres struct {
	Address string

	t        testing.TB
	dir      string
	settings []string
	owner    *syscall.Credential
	cmd      *exec.Cmd
	stalled  []int
}

// StartPostgres creates a database with settings such as "fsync=on", and waits until it is ready.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	p := &Postgres{Address: FreeAddress(t), t: t, settings: settings}
	p.dir, p.owner = unprivilegedDir(t)
	if out, err := p.command("initdb", "--username=loopwatch", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	t.Cleanup(p.Crash)
	p.Start()
	return p
}

// unprivilegedDir returns a folder and its owner, for programs that refuse to run as root.
func unprivilegedDir(t testing.TB) (string, *syscall.Credential) {
	t.Helper()
	dir, err := os.MkdirTemp("", "loopwatch-e2e-") //nolint:usetesting // Only the test's user can enter t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() != 0 {
		return dir, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	if err := os.Chown(dir, int(uid), int(gid)); err != nil {
		t.Fatal(err)
	}
	return dir, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func postgresProgram(t testing.TB, name string) string {
	t.Helper()
	if packaged, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(packaged) > 0 {
		return packaged[len(packaged)-1]
	}
	return Required(t, name)
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(postgresProgram(p.t, program), append([]string{"-D", filepath.Join(p.dir, "data")}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// Start runs Postgres, again after Crash, and waits until it has recovered.
func (p *Postgres) Start() {
	p.t.Helper()
	host, port, _ := net.SplitHostPort(p.Address)
	args := []string{"-h", host, "-p", port, "-k", ""}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd := p.command("postgres", args...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.cmd = cmd
	Eventually(p.t, "Postgres to be ready", func() error {
		if _, err := p.Query("postgres", "SELECT"); err != nil {
			return fmt.Errorf("%w\n%s", err, p.Log())
		}
		return nil
	})
}

// URL names a database, with no options.
func (p *Postgres) URL(database string) string { return databaseURL(p.Address, database) }

func databaseURL(address, database string) string {
	return "postgres://loopwatch@" + address + "/" + database
}

// Query runs a statement with psql and returns its bare result.
func (p *Postgres) Query(database, sql string) (string, error) {
	out, err := exec.Command(postgresProgram(p.t, "psql"), "-XAt", "-c", sql, p.URL(database)).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("psql: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// Create makes an empty database and returns its URL.
func (p *Postgres) Create(database string) string {
	p.t.Helper()
	if _, err := p.Query("postgres", "CREATE DATABASE "+database); err != nil {
		p.t.Fatal(err)
	}
	return p.URL(database)
}

// Log is all that Postgres has printed, over all its runs.
func (p *Postgres) Log() string {
	log, err := os.ReadFile(filepath.Join(p.dir, "log"))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(log)
}

// Crash is an immediate stop: what Postgres has not yet written is lost.
func (p *Postgres) Crash() {
	if p.cmd == nil {
		return
	}
	p.Resume()
	_ = p.cmd.Process.Signal(syscall.SIGQUIT) // Fails only if it has exited.
	_ = p.cmd.Wait()
	p.cmd = nil
}

// Stall freezes Postgres and its children. Connections stay open, and nothing answers.
func (p *Postgres) Stall() {
	p.t.Helper()
	parent := p.cmd.Process.Pid
	p.freeze(parent) // First, so that it neither starts nor reaps a child.
	out, err := exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
	if err != nil {
		p.t.Fatalf("list Postgres's children: %v", err)
	}
	for field := range strings.FieldsSeq(string(out)) {
		if child, err := strconv.Atoi(field); err == nil {
			p.freeze(child)
		}
	}
}

func (p *Postgres) freeze(pid int) {
	if syscall.Kill(pid, syscall.SIGSTOP) == nil {
		p.stalled = append(p.stalled, pid)
	}
}

// Resume undoes Stall.
func (p *Postgres) Resume() {
	for _, pid := range p.stalled {
		_ = syscall.Kill(pid, syscall.SIGCONT) // Fails only if it has exited.
	}
	p.stalled = nil
}
