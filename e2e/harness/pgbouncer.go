package harness

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
)

// Each transaction gets another connection, wiped clean, so that any use of a session fails.
const pgBouncerConfig = `
[databases]
* = host=%s port=%s user=loopwatch
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_reset_query_always = 1
server_login_retry = 1
`

// StartPgBouncer puts a pooler in transaction mode before Postgres, and returns a database's URL through it.
func (p *Postgres) StartPgBouncer(t testing.TB, database string) string {
	t.Helper()
	address := FreeAddress(t)
	serverHost, serverPort, _ := net.SplitHostPort(p.Address)
	host, port, _ := net.SplitHostPort(address)
	dir, owner := unprivilegedDir(t)
	args := []string{filepath.Join(dir, "pgbouncer.ini")}
	if err := os.WriteFile(args[0], fmt.Appendf(nil, pgBouncerConfig, serverHost, serverPort, host, port), 0o600); err != nil {
		t.Fatal(err)
	}
	if owner != nil {
		args = append(args, "--user=nobody")
	}
	pooler := Start(t, nil, Required(t, "pgbouncer"), args...)
	t.Cleanup(pooler.Kill) // What SIGTERM does differs between its versions.
	pooler.AwaitOutput("process up")
	return databaseURL(address, database)
}
