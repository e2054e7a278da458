package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const shownOutput = 8 << 10

// Process is a program that runs until it is stopped or its test ends.
type Process struct {
	t       testing.TB
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	err     error // Set before exited is closed.
}

// Start runs a program with env added to its environment. Its output is shown
// if the test fails.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, name: filepath.Base(program), cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.logPath = filepath.Join(t.TempDir(), p.name+".log")
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), isDeveloperSetting), env...)
	if err := p.cmd.Start(); err != nil {
		t.Fatalf("start %s: %v", p.name, err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			out := p.Output()
			t.Logf("the end of %s's output:\n%s", p.name, out[max(0, len(out)-shownOutput):])
		}
	})
	return p
}

// isDeveloperSetting matches the developer's own settings, which could point a test
// at a real database or through a proxy.
func isDeveloperSetting(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "LOOPWATCH_") || strings.HasSuffix(name, "_PROXY")
}

// Output is all that the program has printed so far.
func (p *Process) Output() string {
	p.t.Helper()
	out, err := os.ReadFile(p.logPath)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(out)
}

// Await is [Eventually], but fails at once if the program exits.
func (p *Process) Await(what string, check func() error) {
	p.t.Helper()
	Eventually(p.t, what, func() error {
		if !p.running() {
			p.t.Fatalf("%s exited (%v) before %s", p.name, p.cmd.ProcessState, what)
		}
		return check()
	})
}

// AwaitOutput waits until the program has printed text.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("%q from %s", text, p.name), func() error {
		if !strings.Contains(p.Output(), text) {
			return fmt.Errorf("%s has not printed it", p.name)
		}
		return nil
	})
}

// AwaitExit waits until the program has ended by itself.
func (p *Process) AwaitExit() {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(waitTimeout):
		p.t.Fatalf("%s still runs after %s", p.name, waitTimeout)
	}
}

// Stop sends SIGTERM, and fails the test unless the program then exits cleanly.
// It does nothing to a program that has already exited.
func (p *Process) Stop() {
	p.t.Helper()
	if !p.running() {
		return
	}
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // Fails only if it has exited.
	select {
	case <-p.exited:
		if p.err != nil {
			p.t.Errorf("%s after SIGTERM: %v", p.name, p.err)
		}
	case <-time.After(waitTimeout):
		p.t.Errorf("%s ignored SIGTERM for %s", p.name, waitTimeout)
		p.Kill()
	}
}

// Kill ends the program with SIGKILL.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // Fails only if it has exited.
	<-p.exited
}

func (p *Process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// FreeAddress returns a loopback address on which nothing listens. An open connection keeps the
// system from giving its port to anyone else during the test, and does not stop a server from binding it.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	address := listener.Addr().String()
	client, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = accepted.Close() })
	return address
}
