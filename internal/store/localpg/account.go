package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// inheritedDir is how a Linux child names the first of its extra files.
const inheritedDir = "/proc/self/fd/3"

// account is who runs Postgres, which refuses to run as root.
type account struct {
	credential *syscall.Credential // Nil for the current user.
}

// chooseAccount picks, for root, the data's owner or else a well-known user.
func chooseAccount(dataDir string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(dataDir); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
			return account{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(u.Uid)
		gid, gidErr := strconv.Atoi(u.Gid)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New(`cannot run Postgres as root, and there is no user "postgres" or "nobody": run as another user, or pass --database-url`)
}

func (a account) String() string {
	if a.credential == nil {
		return "the current user"
	}
	return fmt.Sprintf("user %d", a.credential.Uid)
}

// mkdirTemp creates a folder that only the account can enter.
func (a account) mkdirTemp(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil || a.credential == nil {
		return dir, err
	}
	if err := os.Lchown(dir, int(a.credential.Uid), int(a.credential.Gid)); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

// canEnter asks the kernel, since mode bits leave out ACLs and security modules.
func (a account) canEnter(dir string) bool {
	if a.credential == nil {
		return true
	}
	probe := exec.Command("/bin/sh", "-c", `cd "$1"`, "sh", dir)
	probe.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return probe.Run() == nil
}

// command prepares a Postgres program to work on dataDir, which it inherits as an open file. If the
// account cannot enter a parent folder, such as /root, the program uses that descriptor as the
// path, so that no permission has to change.
func (a account) command(ctx context.Context, program string, dataDir *os.File, args []string) (*exec.Cmd, error) {
	path := dataDir.Name()
	if !a.canEnter(path) {
		if runtime.GOOS != "linux" {
			return nil, fmt.Errorf("cannot run Postgres as root, and %s cannot reach %s: choose another --data-dir, or run as another user", a, path)
		}
		path = inheritedDir
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"-D", path}, args...)...)
	cmd.Dir = "/"
	cmd.Env = childEnv()
	cmd.ExtraFiles = []*os.File{dataDir}
	// In a session of its own, Postgres does not get the terminal's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential, Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd, nil
}

// childEnv leaves out settings meant for another Postgres, and loopwatch's secrets.
func childEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PG") || strings.HasPrefix(entry, "LOOPWATCH_")
	})
	return append(env, "LC_ALL=C")
}
