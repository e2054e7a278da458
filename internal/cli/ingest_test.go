package cli_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli"
	"github.com/loopwatch/loopwatch/internal/cli/report"
)

type result struct {
	code           int
	stdout, stderr string
}

func runWith(ctx context.Context, stdin io.Reader, args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Main(ctx, args, stdin, &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func run(t *testing.T, stdin string, args ...string) result {
	return runWith(t.Context(), strings.NewReader(stdin), args...)
}

// want checks the exit code, and that each stream holds a text, or is empty for none.
func (r result) want(t *testing.T, code int, stdout, stderr string) {
	t.Helper()
	holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
	if r.code != code || !holds(r.stdout, stdout) || !holds(r.stderr, stderr) {
		t.Errorf("want exit %d, stdout %q, stderr %q; got exit %d\nstdout: %s\nstderr: %s", code, stdout, stderr, r.code, r.stdout, r.stderr)
	}
}

func (r result) report(t *testing.T) (decoded report.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &decoded); err != nil {
		t.Fatalf("%v in %+v", err, r)
	}
	return decoded
}

// passes is a log of n passes over one Kiln, from a minute past noon.
func passes(name string, minute, n int, gap time.Duration) string {
	var log strings.Builder
	for i := range n {
		at := time.Date(2026, 5, 4, 12, minute, 0, 0, time.UTC).Add(time.Duration(i) * gap)
		fmt.Fprintf(&log, `{"level":"info","ts":%q,"msg":"Checking the temperature","controller":"kiln","controllerKind":"Kiln",`+
			`"namespace":"pottery","name":%q,"reconcileID":"%08x-0000-4000-8000-%012x"}`+"\n", at.Format(time.RFC3339Nano), name, minute, i)
	}
	return log.String()
}

func calm(name string) string { return passes(name, 0, 3, time.Minute) }
func looping() string         { return passes("east", 0, 400, 500*time.Millisecond) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

func TestWrongUsageNamesTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "bad.yaml", "no_such_setting: 1\n")
	write(t, "empty", "\n")
	for args, cause := range map[string]string{
		"--colour":         "unknown flag --colour",
		"--output xml":     `"xml"`,
		"--fail-on severe": "want info, warning or critical",
		"--cluster=":       "--cluster must not be empty",
		"--fail-on info --server http://127.0.0.1": "--fail-on cannot be used with --server",
		"--token a --token-file empty":             "cannot be used together",
		"--config bad.yaml":                        "no_such_setting",
		"- gone\x1b.log":                           `cannot read gone\x1b.log: no such file`,
	} {
		run(t, calm("east"), strings.Fields(args)...).want(t, 2, "", cause)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Setenv("LOOPWATCH_VERSION", "1.2.3") // An install script's variable is not the flag.
	run(t, "", "--help").want(t, 0, "$LOOPWATCH_FAIL_ON", "")
	run(t, "", "--help").want(t, 0, "Examples:", "")
	run(t, "", "--version").want(t, 0, "loopwatch-ingest ", "")
	run(t, calm("east")).want(t, 0, "OK ", "")
}

func TestFlagsOverrideTheEnvironment(t *testing.T) {
	t.Setenv("LOOPWATCH_OUTPUT", "json")
	t.Setenv("LOOPWATCH_CLUSTER", "studio")
	run(t, calm("east")).want(t, 0, `"cluster": "studio"`, "")
	run(t, calm("east"), "--cluster", "shed").want(t, 0, `"cluster": "shed"`, "")
}

func TestFailOnComparesTheHighestSeverityReached(t *testing.T) {
	recovered := looping() + passes("east", 10, 3, time.Minute)
	run(t, looping()).want(t, 0, "WARNING   Hot loop on Kiln pottery/east", "")
	run(t, looping(), "--fail-on", "info").want(t, 1, "WARNING", "")
	run(t, looping(), "--fail-on", "critical").want(t, 0, "WARNING", "")
	run(t, recovered, "--fail-on", "warning").want(t, 1, "ENDED", "")
	run(t, calm("east"), "--fail-on", "info").want(t, 0, "OK", "")
}

func TestNothingRecognisedIsNotHealthy(t *testing.T) {
	run(t, "GET /index.html 200\n").want(t, 0, "UNKNOWN", "nothing recognised")
	run(t, "", t.TempDir()).want(t, 0, "UNKNOWN", "nothing recognised")
	run(t, "", "-o", "json").want(t, 0, `"objects": []`, "nothing recognised")
}

func TestFoldersLinksAndRepeatedNames(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "pods/0.log", calm("linked"))
	write(t, "logs/deep/er/old.log.gz", gzipped(t, calm("packed")))
	write(t, "logs/.cache/copy.log", calm("hidden"))
	must(t, os.Symlink("../pods/0.log", "logs/kiln-operator-5d9c7b6f48-q2x8w_pottery_manager.log"))
	must(t, os.Symlink("../pods/deleted.log", "logs/dangling.log"))
	must(t, os.Symlink("..", "logs/deep/cycle"))

	got := run(t, calm("piped"), "-o", "json", "logs", "pods", "./logs/deep/er/old.log.gz", "-", "-")
	got.want(t, 0, `"operator": "kiln-operator"`, "skipped logs/dangling.log")
	r := got.report(t)
	if r.Input.Files != 3 || r.Input.Records.Total() != 9 || len(r.Objects) != 3 {
		t.Errorf("want 3 files, 9 records and 3 objects, got %s", got.stdout)
	}
	if span := r.Input.LastSeen.Sub(r.Input.FirstSeen); span != 2*time.Minute {
		t.Errorf("the input spans %v, want 2m", span)
	}
}

func TestABrokenFileExitsTwoAndKeepsTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	packed := gzipped(t, looping())
	cut, whole := write(t, "cut.log.gz", packed[:30]), write(t, "whole.log", calm("west"))
	run(t, "", cut).want(t, 2, "", "cannot read cut.log.gz")
	run(t, "", cut, whole).want(t, 2, "Not read to the end: cut.log.gz", "cannot read cut.log.gz")
	run(t, "", cut, whole).want(t, 2, "Kiln pottery/west", "cannot read cut.log.gz")
}

func TestAnInterruptReportsWhatAQuietStreamGave(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdin, follow := io.Pipe()
	defer follow.Close()
	go func() {
		// The second write returns only once the first has been taken in.
		_, _ = io.WriteString(follow, looping())
		_, _ = io.WriteString(follow, "\n")
		interrupt()
	}()
	runWith(ctx, stdin).want(t, 2, "Hot loop on Kiln pottery/east", "interrupted")
}
