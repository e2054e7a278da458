package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestMarkdownOutput(t *testing.T) {
	run(t, "GET /index.html 200\n", "-o", "markdown").want(t, 0, "# No bug to report", "nothing recognised")
	run(t, "", "-o", "markdown", "--explain").want(t, 2, "", "cannot be used with --server or --explain")
}

func TestALimitOfTheDetectorIsNoted(t *testing.T) {
	var log strings.Builder
	for i := range 130 {
		log.WriteString(strings.ReplaceAll(passes("east", i, 1, 0), `"kiln"`, fmt.Sprintf(`"kiln-%d"`, i)))
	}
	run(t, log.String()).want(t, 0, "130", `1 object reached the detector's "controllers" limit`)
}

func TestTheReportSaysWhatWasIgnoredAndWarnsOfAnUnknownController(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "loopwatch.yaml"), "ignore: [{type: hot-loop}, {controller: klin}]")
	for output, says := range map[string]string{
		"text": `{type: "hot-loop"} hid 1 incident on 1 object`, "markdown": "hid 1 incident on 1 object", "json": `"incidents": 1,`,
	} {
		run(t, looping(), "--config", file, "--fail-on", "warning", "--output", output).want(t, 0, says, `ignore rule 2: "klin" matches no controller`)
	}
}
