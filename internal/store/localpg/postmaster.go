package localpg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	pollInterval = 10 * time.Millisecond
	// quitTimeout is longer than the 5 s after which Postgres kills stuck children.
	quitTimeout = 7 * time.Second
)

// postmaster is one run of Postgres's main process.
type postmaster struct {
	process *os.Process
	output  *outputLog
	exited  chan struct{}
	waitErr error // Set before exited is closed.
}

// arguments tune Postgres for a small service that mostly appends.
func (d *dataFolder) arguments() []string {
	settings := map[string]string{
		"fsync":                   "on",
		"synchronous_commit":      "on",
		"shared_buffers":          "128MB",
		"work_mem":                "16MB",
		"wal_buffers":             "16MB",
		"max_wal_size":            "1GB",
		"checkpoint_timeout":      "15min",
		"random_page_cost":        "1.1",
		"jit":                     "off",
		"timezone":                "UTC",
		"logging_collector":       "off",
		"log_destination":         "stderr",
		"log_line_prefix":         "",
		"log_checkpoints":         "off",
		"log_min_error_statement": "panic",
	}
	maps.Copy(settings, d.settings)
	settings["listen_addresses"] = ""
	settings["port"] = port
	settings["unix_socket_directories"] = `"` + d.socketDir + `"`
	settings["unix_socket_permissions"] = "0700"

	var args []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-c", name+"="+settings[name])
	}
	return args
}

// launch starts Postgres and waits until it accepts connections.
func (d *dataFolder) launch(ctx context.Context) (*postmaster, error) {
	dir, err := d.takeOver(ctx)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	cmd, err := d.account.command(context.WithoutCancel(ctx), filepath.Join(d.programs.dir, "postgres"), dir, d.arguments())
	if err != nil {
		return nil, err
	}
	p := &postmaster{output: &outputLog{log: d.log}, exited: make(chan struct{})}
	cmd.Stderr = p.output
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start Postgres as %s: %w", d.account, err)
	}
	p.process = cmd.Process
	go func() {
		p.waitErr = cmd.Wait()
		close(p.exited)
	}()
	if err := p.awaitReady(ctx, d.dataDir); err != nil {
		p.quit()
		return nil, fmt.Errorf("start Postgres in %s: %w", d.dataDir, err)
	}
	return p, nil
}

func (p *postmaster) awaitReady(ctx context.Context, dataDir string) error {
	for {
		if file, err := readPIDFile(dataDir); err == nil && file.pid == p.process.Pid && file.ready {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
			return p.failure()
		case <-time.After(pollInterval):
		}
	}
}

// failure explains an exit that nobody asked for.
func (p *postmaster) failure() error {
	err := p.waitErr
	if err == nil {
		err = errors.New("it was shut down")
	}
	return fmt.Errorf("%w; its last lines:\n%s", err, p.output.tail())
}

// stop asks for a fast shutdown: sessions end and a checkpoint is written.
func (p *postmaster) stop(ctx context.Context) error {
	_ = p.process.Signal(syscall.SIGINT) // Fails only if it has exited.
	select {
	case <-p.exited:
		if p.waitErr != nil {
			return fmt.Errorf("stop Postgres: %w", p.failure())
		}
		return nil
	case <-ctx.Done():
		p.quit()
		return errors.New("no time was left for a clean Postgres shutdown; it will recover at its next start")
	}
}

// quit ends Postgres at once. What was committed is safe in its log.
func (p *postmaster) quit() {
	_ = p.process.Signal(syscall.SIGQUIT)
	select {
	case <-p.exited:
	case <-time.After(quitTimeout):
		_ = p.process.Kill()
		<-p.exited
	}
}
