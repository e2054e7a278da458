package localpg

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	port = "5432" // Only names the socket file.

	// maxSocketPath is macOS's limit; Linux allows four bytes more.
	maxSocketPath = 103

	// The fallback ignores TMPDIR, which may itself be long or out of reach.
	socketParent = "/tmp"
	socketPrefix = "loopwatch-socket-"
)

func socketPath(dir, port string) string { return filepath.Join(dir, ".s.PGSQL."+port) }

// chooseSocketDir prefers the data directory, which gives the same URL on every
// run. Postgres and its clients read a comma or a quote as list syntax.
func (d *dataFolder) chooseSocketDir() (err error) {
	fits := len(socketPath(d.dataDir, port)) <= maxSocketPath && !strings.ContainsAny(d.dataDir, ",\"\n")
	if fits && d.account.canEnter(d.dataDir) {
		d.socketDir = d.dataDir
		return nil
	}
	if d.socketDir, err = d.account.mkdirTemp(socketParent, socketPrefix); err != nil {
		return fmt.Errorf("create a folder for the Postgres socket: %w", err)
	}
	return nil
}

// removeTemporarySocketDir removes dir if it is an empty fallback folder.
func removeTemporarySocketDir(dir string) {
	if filepath.Dir(dir) == socketParent && strings.HasPrefix(filepath.Base(dir), socketPrefix) {
		_ = os.Remove(dir)
	}
}

func (d *dataFolder) url() string {
	query := url.Values{"host": {d.socketDir}, "port": {port}, "user": {superuser}, "sslmode": {"disable"}}
	// libpq does not read a plus as a space.
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}
