package localpg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"go.uber.org/zap"
)

const (
	superuser     = "loopwatch"
	stagingPrefix = "postgres.initdb-"
)

// ErrInUse reports that another server holds the data folder.
var ErrInUse = errors.New("another loopwatch server is using this data folder")

// dataFolder is a Postgres data directory that this process has locked, with what is needed to run
// Postgres on it.
type dataFolder struct {
	dataDir   string
	socketDir string
	programs  programs
	account   account
	settings  map[string]string
	lock      *os.File
	log       *zap.Logger
}

func openDataFolder(ctx context.Context, opts Options) (*dataFolder, error) {
	if opts.Dir == "" {
		return nil, errors.New("no data folder was given for the private Postgres")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("resolve the data folder: %w", err)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	d := &dataFolder{dataDir: filepath.Join(dir, "postgres"), settings: opts.Settings, lock: lock, log: opts.Logger}
	if d.log == nil {
		d.log = zap.NewNop()
	}
	if err := d.prepare(ctx); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "postgres.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, fmt.Errorf("write to the data folder: %w", err)
	}
	locked, err := tryLock(lock)
	if locked {
		return lock, nil
	}
	lock.Close()
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s: %w; stop it, or choose another --data-dir", dir, ErrInUse)
}

func tryLock(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("lock %s: %w", f.Name(), err)
	}
	return true, nil
}

func (d *dataFolder) close() error {
	removeTemporarySocketDir(d.socketDir)
	// A child between fork and exec shares the descriptor, so closing it is not enough.
	return errors.Join(syscall.Flock(int(d.lock.Fd()), syscall.LOCK_UN), d.lock.Close())
}

func (d *dataFolder) prepare(ctx context.Context) error {
	version, err := os.ReadFile(filepath.Join(d.dataDir, "PG_VERSION"))
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return fmt.Errorf("read the existing database: %w", err)
	}
	if d.programs, err = choosePrograms(searchPath(), string(bytes.TrimSpace(version))); err != nil {
		return fmt.Errorf("%s: %w", d.dataDir, err)
	}
	if d.account, err = chooseAccount(d.dataDir); err != nil {
		return err
	}
	if isNew {
		if err := d.create(ctx); err != nil {
			return fmt.Errorf("create a database in %s: %w", d.dataDir, err)
		}
	}
	return d.chooseSocketDir()
}

// create runs initdb in a staging folder and renames it, so that the data
// directory is either whole or absent however this process ends.
func (d *dataFolder) create(ctx context.Context) error {
	if err := os.Remove(d.dataDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it holds something other than a database; move that away: %w", err)
	}
	parent := filepath.Dir(d.dataDir)
	removeStagingDirs(parent)
	staging, err := d.account.mkdirTemp(parent, stagingPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := d.initdb(ctx, staging); err != nil {
		return err
	}
	if err := os.Rename(staging, d.dataDir); err != nil {
		return err
	}
	dir, err := os.Open(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func (d *dataFolder) initdb(ctx context.Context, staging string) error {
	dir, err := os.Open(staging)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Trust is safe: only this account and root can open the socket.
	args := []string{"--username=" + superuser, "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C"}
	if d.settings["fsync"] == "off" {
		args = append(args, "--no-sync")
	}
	cmd, err := d.account.command(ctx, filepath.Join(d.programs.dir, "initdb"), dir, args)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("run initdb as %s: %w: %s", d.account, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// removeStagingDirs clears what an interrupted initdb left. Those folders never
// held data, and one that stays only wastes space.
func removeStagingDirs(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
