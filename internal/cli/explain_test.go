package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const klogConflict = `E0301 08:00:00.000100 1 kiln.go:40] could not save: Operation cannot be fulfilled on kilns.pottery.test "east": ` +
	"the object has been modified; please apply your changes to the latest version and try again\n"

func TestExplainShowsHowEachLineWasRead(t *testing.T) {
	log := passes("east", 0, 1, time.Second) + "warming up \a\n" + klogConflict
	got := run(t, log, "--explain")
	for _, want := range []string{"stdin:1 {", "step of Kiln pottery/east | controller kiln", `warming up \`, "ignored: ", "conflict on kilns east"} {
		got.want(t, 0, want, "")
	}

	got = run(t, log, "--explain", "--output", "json")
	got.want(t, 0, `"event":"step"`, "")
	if lines := strings.Count(got.stdout, "\n"); lines != 3 {
		t.Errorf("want a line for each record, got %d", lines)
	}
	run(t, log, "--explain", "--fail-on", "info").want(t, 2, "", "--explain")
}

func TestKlogTakesItsYearFromAnotherFile(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.log": klogConflict,
		"b.log": `{"level":"info","ts":"2019-02-27T10:00:00Z","msg":"starting manager"}` + "\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(t, "", "--output", "json", folder).want(t, 0, `"first_seen": "2019-03-01T08:00:00.0001Z"`, "")
}
