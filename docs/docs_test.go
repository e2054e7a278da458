// These tests check that the README and the docs link to what exists, and show what the program prints.

package docs

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
)

const root = ".."

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	link         = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
	// A report is a console block that holds one command and its output.
	report = regexp.MustCompile("(?ms)^```console\n\\$ bin/loopwatch-ingest ([^\n]+)\n(.*?)^```$")
)

func TestRelativeLinksAndAnchorsExist(t *testing.T) {
	for _, page := range append(filesUnder(t, "docs", ".md"), filepath.Join(root, "README.md")) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && filepath.Ext(target) == ".md" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s: there is no such heading", page, match[1])
			}
		}
	}
}

func TestReportsAreWhatTheProgramPrints(t *testing.T) {
	// The test cache does not see what go build reads. Listing the sources makes it notice a change.
	filesUnder(t, "cmd", ".go")
	filesUnder(t, "internal", ".go")
	program := filepath.Join(t.TempDir(), "loopwatch-ingest")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-o", program, "./cmd/ingest").CombinedOutput(); err != nil {
		t.Fatalf("build the program: %v\n%s", err, out)
	}

	for _, page := range []string{"README.md", "docs/tutorial.md"} {
		reports := report.FindAllStringSubmatch(read(t, filepath.Join(root, page)), -1)
		if len(reports) == 0 {
			t.Errorf("%s shows no report", page)
		}
		for _, match := range reports {
			args, shown := match[1], match[2]
			command := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
			command.Dir, command.Env = root, []string{} // No LOOPWATCH_ variable may set a flag.
			printed, err := command.CombinedOutput()
			if err != nil {
				t.Errorf("%s: loopwatch-ingest %s: %v\n%s", page, args, err, printed)
			} else if !excerpt(shown).Match(printed) {
				t.Errorf("%s is out of date. It shows:\n%s\nbut loopwatch-ingest %s prints:\n%s", page, shown, args, printed)
			}
		}
	}
}

// excerpt matches a whole output, where a line of "..." stands for one or more lines.
func excerpt(shown string) *regexp.Regexp {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)+`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`)
}

// anchors returns the anchors that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (found []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		found = append(found, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	t.Helper()
	return codeBlock.ReplaceAllString(read(t, page), "")
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func filesUnder(t *testing.T, folder, extension string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == extension {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// An alert links to its type's page as the runbook.
func TestEveryIncidentTypeHasAPage(t *testing.T) {
	for _, incidentType := range rules.Types() {
		if _, err := os.Stat(filepath.Join("incidents", string(incidentType)+".md")); err != nil {
			t.Error(err)
		}
	}
}
