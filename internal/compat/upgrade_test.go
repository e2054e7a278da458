package compat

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
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
	"github.com/loopwatch/loopwatch/migrations"
)

var release = flag.String("release", "", "write this version's dump to testdata, under this name")

const dumpFile, sequelFile = "dump.sql.gz", "sequel.json.gz"

func TestARestoredBackupCarriesOnLikeTheOriginal(t *testing.T) {
	t.Parallel()
	original, sequel := fill(t)
	backup, url := client(t, nil, "pg_dump", "--format=custom", original.url), pgtest.URL(t)
	client(t, backup, "pg_restore", "--no-owner", "--single-transaction", "--dbname", url)
	if diff := cmp.Diff(plainDump(t, original.url), plainDump(t, url)); diff != "" {
		t.Errorf("the tables differ:\n%s", diff)
	}
	sequel.record(original)
	if diff := sequel.replay(open(t, url, sequel.DumpedAt), func(string) bool { return true }); diff != "" {
		t.Error(diff)
	}
}

func TestEachReleasesDatabaseCarriesOn(t *testing.T) {
	t.Parallel()
	forEachDump(t, func(t *testing.T, dir string, sequel *sequel) {
		if diff := sequel.replay(open(t, restore(t, dir), sequel.DumpedAt), isFact); diff != "" {
			t.Error(diff)
		}
	})
}

// A program that has renamed a stored field meets a key that it does not know. This test
// renames the key in the data instead, to show that the test above would notice.
func TestARenamedCheckpointKeyIsNoticed(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("testdata", "v0.1.0")
	sequel := readSequel(t, dir)
	for _, key := range []string{"Episodes", "Conflict", "HotLoop", "ErrorLoop", "Stalled", "Mismatch", "Lanes"} {
		t.Run(key, func(t *testing.T) {
			d := open(t, restore(t, dir), sequel.DumpedAt)
			d.renameCheckpointKey(key)
			if sequel.replay(d, isFact) == "" {
				t.Errorf("nothing is missed without %q", key)
			}
		})
	}
}

// renameCheckpointKey changes a key's first letter in every history.
func (d *database) renameCheckpointKey(key string) {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.url)
	must(d.t, err)
	defer conn.Close(d.t.Context())
	rows, _ := conn.Query(d.t.Context(), `SELECT ledger FROM ledgers`)
	blobs, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	must(d.t, err)
	was, err := cbor.Marshal(key)
	must(d.t, err)
	is, err := cbor.Marshal("X" + key[1:])
	must(d.t, err)
	for _, blob := range blobs {
		plain, err := s2.Decode(nil, blob[1:])
		must(d.t, err)
		renamed := append([]byte{blob[0]}, s2.EncodeSnappy(nil, bytes.ReplaceAll(plain, was, is))...)
		_, err = conn.Exec(d.t.Context(), `UPDATE ledgers SET ledger = $2 WHERE ledger = $1`, blob, renamed)
		must(d.t, err)
	}
}

func TestNoReleasedMigrationIsEdited(t *testing.T) {
	current := migrationSums(t)
	forEachDump(t, func(t *testing.T, _ string, sequel *sequel) {
		for file, sum := range sequel.Migrations {
			if current[file] != sum {
				t.Errorf("%s has changed since this release applied it: undo that, and add a migration", file)
			}
		}
	})
}

func TestWriteADump(t *testing.T) {
	if *release == "" {
		t.Skip("`make upgrade-dump` runs this")
	}
	d, sequel := fill(t)
	d.requireOneOfEverything()
	dump := plainDump(t, d.url)
	sequel.record(d)
	sequel.Migrations = migrationSums(t)
	text, err := json.MarshalIndent(sequel, "", " ")
	must(t, err)
	if t.Failed() {
		return
	}
	dir := filepath.Join("testdata", *release)
	if err := os.Mkdir(dir, 0o750); err != nil {
		t.Fatalf("a release's dump is written once, and never replaced: %v", err)
	}
	for file, content := range map[string][]byte{dumpFile: []byte(dump), sequelFile: text} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(content)
		must(t, err)
		must(t, w.Close())
		must(t, os.WriteFile(filepath.Join(dir, file), packed.Bytes(), 0o600))
	}
}

// restore returns the URL of a new database that holds a release's dump.
func restore(t *testing.T, dir string) string {
	t.Helper()
	url := pgtest.URL(t)
	client(t, unpack(t, dir, dumpFile), "psql", "-X", "--set=ON_ERROR_STOP=1", url)
	return url
}

// plainDump leaves out comments, and the lines that only some versions of Postgres can read.
func plainDump(t *testing.T, url string) string {
	t.Helper()
	dump := client(t, nil, "pg_dump", "--no-owner", "--no-privileges", url)
	return string(regexp.MustCompile(`(?m)^(--|\\(un)?restrict |SET transaction_timeout).*\n`).ReplaceAll(dump, nil))
}

func forEachDump(t *testing.T, test func(t *testing.T, dir string, sequel *sequel)) {
	t.Helper()
	dumps, err := filepath.Glob("testdata/*/" + dumpFile)
	if err != nil || len(dumps) == 0 {
		t.Fatalf("no dumps in testdata: %v", err)
	}
	for _, dump := range dumps {
		dir := filepath.Dir(dump)
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir, readSequel(t, dir)) })
	}
}

func readSequel(t *testing.T, dir string) *sequel {
	t.Helper()
	var s sequel
	must(t, json.Unmarshal(unpack(t, dir, sequelFile), &s))
	if len(s.Dumped) == 0 || len(s.Steps) == 0 || len(s.Migrations) == 0 {
		t.Fatalf("%s expects nothing", sequelFile)
	}
	return &s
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
