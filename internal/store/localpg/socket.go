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
func (c *cluster) chooseSocketDir() (err error) {
	fits := len(socketPath(c.dataDir, port)) <= maxSocketPath && !strings.ContainsAny(c.dataDir, ",\"\n")
	if fits && c.account.canEnter(c.dataDir) {
		c.socketDir = c.dataDir
		return nil
	}
	if c.socketDir, err = c.account.mkdirTemp(socketParent, socketPrefix); err != nil {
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

func (c *cluster) url() string {
	query := url.Values{"host": {c.socketDir}, "port": {port}, "user": {superuser}, "sslmode": {"disable"}}
	// libpq does not read a plus as a space.
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}
