package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// daemon is a server on loopback with an empty data folder.
type daemon struct {
	url, dir string
	pid      int
}

// withDaemon starts a server, waits until readyPath answers, and stops it after use.
func (b *bench) withDaemon(ctx context.Context, readyPath string, command func(address, dir string) []string, use func(daemon) error) error {
	dir, err := os.MkdirTemp(b.dir, "data-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var log bytes.Buffer
	cmd := newCommand(running, command(address, dir))
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // An early exit fails the job, which then shows the log.
		stop()
		close(exited)
	}()
	d := daemon{"http://" + address, dir, cmd.Process.Pid}
	err = poll(running, pollInterval, func() (bool, error) {
		_, err := get(running, d.url+readyPath)
		return err == nil, nil
	})
	if err == nil {
		err = use(d)
	}
	stop()
	<-exited
	if err != nil {
		return fmt.Errorf("%w\n%s", err, log.Bytes()[max(0, log.Len()-2000):])
	}
	return nil
}

// newCommand leaves out the caller's LOOPWATCH_ settings, which could name a real database or server.
func newCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "LC_ALL=C"}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	return cmd
}

// measure times work. It goes on counting CPU time for settle, in which a server may do what it has put off.
func (d daemon) measure(ctx context.Context, settle time.Duration, work func() error) (sample, error) {
	runtime.GC()
	before, beforeErr := treeUsage(d.pid)
	start, cpu := time.Now(), ownCPU()
	err := work()
	wall, senderCPU := time.Since(start), ownCPU()-cpu
	if err == nil {
		err = pause(ctx, settle)
	}
	after, afterErr := treeUsage(d.pid)
	after.wall, after.senderCPU, after.cpu = wall, senderCPU, after.cpu-before.cpu
	return after, errors.Join(err, beforeErr, afterErr)
}

// measureSending times the sending of a corpus and then finish.
func (d daemon) measureSending(ctx context.Context, c *corpus, path string, finish func() error) (sample, error) {
	s, err := newSender(c)
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	var settle time.Duration
	if c.over > 0 {
		settle = settleTime
	}
	return d.measure(ctx, settle, func() error {
		if err := s.send(ctx, d.url+path); err != nil {
			return err
		}
		return finish()
	})
}
