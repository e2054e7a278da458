package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"
)

const (
	pidFileName     = "postmaster.pid"
	takeOverTimeout = time.Minute
)

// pidFile is what Postgres says about itself in postmaster.pid.
type pidFile struct {
	pid       int
	port      string
	socketDir string
	ready     bool
}

// readPIDFile leaves empty what Postgres has not written yet.
func readPIDFile(dataDir string) (pidFile, error) {
	text, err := os.ReadFile(filepath.Join(dataDir, pidFileName))
	if err != nil {
		return pidFile{}, err
	}
	var lines [8]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid: pid, port: lines[3], socketDir: lines[4], ready: strings.TrimSpace(lines[7]) == "ready"}, nil
}

// takeOver returns the data directory open and locked, with no Postgres on it.
//
// Every Postgres process inherits that lock, so it is held exactly as long as
// one of them lives. A process id alone proves nothing: after a reboot it may
// belong to a stranger.
func (d *dataFolder) takeOver(ctx context.Context) (*os.File, error) {
	dir, err := os.Open(d.dataDir)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err = d.stopOrphan(ctx, dir); err == nil {
		err = d.clearStaleFiles()
	}
	if err != nil {
		dir.Close()
		return nil, fmt.Errorf("%s: %w", d.dataDir, err)
	}
	return dir, nil
}

// stopOrphan shuts down a Postgres that outlived its server, and locks dir.
func (d *dataFolder) stopOrphan(ctx context.Context, dir *os.File) error {
	ctx, cancel := context.WithTimeout(ctx, takeOverTimeout)
	defer cancel()
	var orphan pidFile
	for {
		locked, err := tryLock(dir)
		if locked || err != nil {
			d.removeOldSocketDir(orphan)
			return err
		}
		if orphan.pid <= 1 {
			orphan, _ = readPIDFile(d.dataDir) // Absent while it starts or ends.
			if orphan.pid > 1 && syscall.Kill(orphan.pid, syscall.SIGINT) == nil {
				d.log.Warn("stopping the Postgres that an earlier server left running", zap.Int("pid", orphan.pid))
			}
		}
		if err := pause(ctx, pollInterval); err != nil {
			return fmt.Errorf("wait for an earlier Postgres (process %d) to stop: %w", orphan.pid, err)
		}
	}
}

// clearStaleFiles removes a dead Postgres's lock files, which the next one
// would respect if their process id had been reused.
func (d *dataFolder) clearStaleFiles() error {
	file, err := readPIDFile(d.dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if file.pid != 0 && file.socketDir == "" {
		return nil // Perhaps started by hand without a socket: Postgres decides.
	}
	if conn, err := net.DialTimeout("unix", socketPath(file.socketDir, file.port), time.Second); err == nil {
		conn.Close()
		return fmt.Errorf("a Postgres that loopwatch did not start (process %d) is using this folder; stop it, or pass --database-url", file.pid)
	}
	// Postgres reports whichever of these is still in its way.
	_ = os.Remove(socketPath(d.socketDir, port) + ".lock")
	_ = os.Remove(filepath.Join(d.dataDir, pidFileName))
	return nil
}

func (d *dataFolder) removeOldSocketDir(old pidFile) {
	if old.socketDir != d.socketDir {
		removeTemporarySocketDir(old.socketDir)
	}
}
