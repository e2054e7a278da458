package server

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func fileHolding(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandsThatEndAtOnce(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()

	for _, test := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--help"}, exitOK, "LOOPWATCH_DATABASE_URL_FILE"},
		{[]string{"--version"}, exitOK, program},
		{[]string{"--lisen=:1"}, exitUsage, "--lisen"},
		{[]string{"--log-level=loud"}, exitUsage, "--log-level"},
		{[]string{"--database-url=x", "--database-url-file=y"}, exitUsage, "not both"},
		{[]string{"--database-url-file", fileHolding(t, "\n")}, exitUsage, "is empty"},
		{[]string{"--config", fileHolding(t, "treshold: 3\n")}, exitFailed, "treshold"},
		{[]string{"--listen", taken.Addr().String()}, exitFailed, "already in use"},
	} {
		var output strings.Builder
		if code := Main(t.Context(), test.args, &output, &output); code != test.code || !strings.Contains(output.String(), test.says) {
			t.Errorf("%v: got exit %d and %q, want %d and %q", test.args, code, output.String(), test.code, test.says)
		}
	}
}

func TestSettingsComeFromTheEnvironment(t *testing.T) {
	t.Setenv("LOOPWATCH_LISTEN", "127.0.0.1:0")
	t.Setenv("LOOPWATCH_DATABASE_URL_FILE", fileHolding(t, pgtest.URL(t)+"\n"))
	t.Setenv("LOOPWATCH_DEMO", "true")
	t.Setenv("LOOPWATCH_VERSION", "v1.2.3")

	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	printed, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		exit <- Main(ctx, nil, stdout, t.Output())
		_ = stdout.Close()
	}()
	var address string
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if _, rest, found := strings.Cut(lines.Text(), "http://"); found {
			address = rest
			signal()
		}
	}
	if code := <-exit; code != exitOK || !strings.HasPrefix(address, "127.0.0.1:") || strings.Contains(address, ":9470/") {
		t.Errorf("got exit %d and address %q", code, address)
	}
}
