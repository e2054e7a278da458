package upgrade

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/pgtest"
	"github.com/loopwatch/loopwatch/migrations"
)

var release = flag.String("write", "", "write this version's dump to testdata, under this name")

const dumpFile, sequelFile = "dump.sql.gz", "sequel.json.gz"

func TestARestoredDatabaseCarriesOnLikeTheOriginal(t *testing.T) {
	original, sequel := tell(t)
	backup, url := client(t, nil, "pg_dump", "--format=custom", original.url), pgtest.URL(t)
	client(t, backup, "pg_restore", "--no-owner", "--single-transaction", "--dbname", url)
	if diff := cmp.Diff(plainDump(t, original.url), plainDump(t, url)); diff != "" {
		t.Errorf("the tables differ:\n%s", diff)
	}
	sequel.record(original)
	sequel.play(open(t, url, sequel.DumpedAt), func(stage string, want *answers, got answers) {
		if diff := cmp.Diff(*want, got); diff != "" {
			t.Errorf("%s:\n%s", stage, diff)
		}
	})
}

func TestEachReleasesDatabaseCarriesOn(t *testing.T) {
	forEachDump(t, func(t *testing.T, dir string, sequel *sequel) {
		url := pgtest.URL(t)
		client(t, unpack(t, dir, dumpFile), "psql", "-X", "--set=ON_ERROR_STOP=1", url)
		sequel.play(open(t, url, sequel.DumpedAt), func(stage string, want *answers, got answers) {
			compared := lasting
			if want == &sequel.Dumped {
				compared = stored
			}
			if diff := differences(*want, got, compared); diff != "" {
				t.Errorf("%s:\n%s", stage, diff)
			}
		})
	})
}

func TestNoAppliedMigrationIsEdited(t *testing.T) {
	current := migrationSums(t)
	forEachDump(t, func(t *testing.T, _ string, sequel *sequel) {
		for file, sum := range sequel.Migrations {
			if current[file] != sum {
				t.Errorf("%s has changed since this dump applied it: undo that and add a migration, "+
					"or, if it is in no release, run `make upgrade-dump`", file)
			}
		}
	})
}

func TestWriteADump(t *testing.T) {
	if *release == "" {
		t.Skip("`make upgrade-dump` runs this")
	}
	d, sequel := tell(t)
	dump := plainDump(t, d.url)
	sequel.record(d)
	sequel.Migrations = migrationSums(t)
	text, err := json.MarshalIndent(sequel, "", " ")
	must(t, err)
	dir := filepath.Join("testdata", *release)
	must(t, os.MkdirAll(dir, 0o750))
	for file, content := range map[string][]byte{dumpFile: []byte(dump), sequelFile: text} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(content)
		must(t, err)
		must(t, w.Close())
		must(t, os.WriteFile(filepath.Join(dir, file), packed.Bytes(), 0o600))
	}
}

// plainDump leaves out comments, and the lines that only some versions of Postgres can read.
func plainDump(t *testing.T, url string) string {
	t.Helper()
	dump := client(t, nil, "pg_dump", "--no-owner", "--no-privileges", url)
	return string(regexp.MustCompile(`(?m)^(--|\\(un)?restrict |SET transaction_timeout).*\n`).ReplaceAll(dump, nil))
}

func forEachDump(t *testing.T, test func(t *testing.T, dir string, sequel *sequel)) {
	t.Helper()
	dirs, err := filepath.Glob("testdata/*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no dumps in testdata: %v", err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var s sequel
			must(t, json.Unmarshal(unpack(t, dir, sequelFile), &s))
			if len(s.Dumped) == 0 || len(s.Judged) == 0 || len(s.Later) == 0 || len(s.Migrations) == 0 {
				t.Fatalf("%s expects nothing", sequelFile)
			}
			test(t, dir, &s)
		})
	}
}

func unpack(t *testing.T, dir, file string) []byte {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	content, err := io.ReadAll(r)
	must(t, err)
	return content
}

func migrationSums(t *testing.T) map[string]string {
	t.Helper()
	files, err := fs.Glob(migrations.Files, "*.sql")
	must(t, err)
	sums := map[string]string{}
	for _, file := range files {
		content, err := migrations.Files.ReadFile(file)
		must(t, err)
		sums[file] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	return sums
}

// stored is all but what a newer program may word or draw differently as it reads.
func stored(field string) bool { return field != "timeline" }

// lasting leaves out what a newer program may put differently when it judges again.
func lasting(field string) bool {
	return slices.Contains([]string{
		"id", "problem", "object", "name", "namespace", "type", "state", "triage",
		"count", "objects", "reconciles", "conflicts", "failures", "first_seen", "last_seen",
	}, field)
}

// differences lists where got departs from want in the compared fields. It may have more fields.
func differences(want, got answers, compared func(field string) bool) string {
	var found []string
	var walk func(path string, want, got any)
	walk = func(path string, want, got any) {
		wantFields, isObject := want.(map[string]any)
		gotFields, _ := got.(map[string]any)
		wantItems, _ := want.([]any)
		gotItems, _ := got.([]any)
		switch {
		case isObject && gotFields != nil:
			for field, value := range wantFields {
				if compared(field) {
					walk(path+"."+field, value, gotFields[field])
				}
			}
		case len(wantItems) > 0 && len(wantItems) == len(gotItems):
			for i := range wantItems {
				walk(fmt.Sprint(path, ".", i), wantItems[i], gotItems[i])
			}
		case !cmp.Equal(want, got):
			found = append(found, fmt.Sprintf("%s: want %v, got %v", path, want, got))
		}
	}
	for path, answer := range want {
		walk(path, answer, got[path])
	}
	slices.Sort(found)
	return strings.Join(found, "\n")
}
