package localpg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestMajor = 13

// ErrNotInstalled reports that no usable Postgres server programs were found.
var ErrNotInstalled = errors.New("the Postgres server is not installed")

var (
	versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
	numberPattern  = regexp.MustCompile(`\d+`)
)

// programs is one installation of the Postgres server.
type programs struct {
	dir   string
	major int
}

// FindPrograms returns the folder whose initdb and postgres a new database
// would use: the first on PATH, or else the newest that is installed.
func FindPrograms() (dir string, err error) {
	found, err := choosePrograms(searchPath(), "")
	return found.dir, err
}

// searchPath lists the folders that may hold the programs, best first.
func searchPath() []string {
	var packaged []string
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
		"/usr/pgsql-*/bin",                  // RHEL, Fedora
		"/usr/libexec/postgresql*",          // Alpine
		"/usr/lib/postgresql*/bin",          // SUSE
		"/opt/homebrew/opt/postgresql*/bin", // Homebrew
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
		"/usr/local/pgsql/bin", // Built from source
	} {
		matches, _ := filepath.Glob(pattern)
		packaged = append(packaged, matches...)
	}
	slices.SortStableFunc(packaged, func(a, b string) int { return numberIn(b) - numberIn(a) })
	onPath := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return append(onPath, packaged...)
}

func numberIn(path string) int {
	n, _ := strconv.Atoi(numberPattern.FindString(path))
	return n
}

// choosePrograms returns the first installation that can open data of the
// given major version, or any supported one if that is empty.
func choosePrograms(dirs []string, dataVersion string) (programs, error) {
	for _, dir := range dirs {
		major := majorVersion(dir)
		if major >= oldestMajor && (dataVersion == "" || dataVersion == strconv.Itoa(major)) {
			return programs{dir: dir, major: major}, nil
		}
	}
	if dataVersion != "" {
		return programs{}, fmt.Errorf("the data needs Postgres %s, which is not installed: install that version, "+
			"convert the data with pg_upgrade, or choose another --data-dir; the data is untouched", dataVersion)
	}
	return programs{}, fmt.Errorf("%w: install version %d or later (make postgres does), or pass --database-url", ErrNotInstalled, oldestMajor)
}

// majorVersion is zero unless dir holds a working server; client packages
// bring the same folders.
func majorVersion(dir string) int {
	if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	out, err := exec.Command(filepath.Join(dir, "postgres"), "--version").Output()
	if err != nil {
		return 0
	}
	return numberIn(string(versionPattern.Find(out)))
}
