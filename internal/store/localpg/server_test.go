package localpg

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestIsPrivateDurableAndKeepsItsData(t *testing.T) {
	t.Parallel()
	dir := reachableDir(t)
	first := start(t, quickOptions(dir))
	writeMark(t, first.URL())
	if _, err := Start(t.Context(), quickOptions(dir)); !errors.Is(err, ErrInUse) {
		t.Errorf("a second server got %v, want ErrInUse", err)
	}
	expectMark(t, first.URL())
	check(t, first.Stop(t.Context()))
	if _, err := readPIDFile(filepath.Join(dir, "postgres")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("postmaster.pid after Stop: %v", err)
	}

	second := start(t, Options{Dir: dir, Settings: map[string]string{"work_mem": "7MB", "listen_addresses": "127.0.0.1"}})
	expectMark(t, first.URL())
	for name, want := range map[string]string{"fsync": "on", "server_encoding": "UTF8", "listen_addresses": "", "work_mem": "7MB"} {
		if got := query(t, second.URL(), "SHOW "+name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got := query(t, second.URL(), "SELECT datcollate FROM pg_database"); got != "C" {
		t.Errorf("the collation is %q, want C", got)
	}
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{
		"long":        strings.Repeat("far/away/", 30),
		"spaces":      "Application Support/a+b & c%20",
		"list syntax": "one,two",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t, quickOptions(filepath.Join(reachableDir(t), folder)))
			writeMark(t, server.URL())
			check(t, server.Stop(t.Context()))
			if left, _ := filepath.Glob(filepath.Join(server.folder.socketDir, ".s.*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestAClosedFolderWorksAndStaysClosed(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 && runtime.GOOS != "linux" {
		t.Skip("only Linux lets root hand Postgres a folder that it cannot reach")
	}
	home := reachableDir(t)
	check(t, os.Chmod(home, 0o700))
	writeMark(t, start(t, quickOptions(filepath.Join(home, "data"))).URL())
	info, err := os.Stat(home)
	check(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode became %v", info.Mode())
	}
}

func TestRefusesWhatItCannotOpenAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{"PG_VERSION": "needs Postgres 9.6", "notes.txt": "other than a database"} {
		dir := reachableDir(t)
		path := filepath.Join(dir, "postgres", file)
		writeFile(t, path, "9.6\n")
		if _, err := Start(t.Context(), quickOptions(dir)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v, want %q", file, err, want)
		}
		_, err := os.Stat(path)
		check(t, err)
	}
}

func TestAFailedStartQuotesPostgresAndFreesTheFolder(t *testing.T) {
	t.Parallel()
	opts := quickOptions(reachableDir(t))
	opts.Settings["no_such_setting"] = "1"
	if _, err := Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Fatalf("got %v, want the setting named", err)
	}
	writeMark(t, start(t, quickOptions(opts.Dir)).URL())
}

func TestChoosesProgramsThatMatchTheData(t *testing.T) {
	install := func(version string) string {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "initdb"), "#!/bin/sh\n")
		writeFile(t, filepath.Join(dir, "postgres"), "#!/bin/sh\necho 'postgres (PostgreSQL) "+version+"'\n")
		return dir
	}
	empty, ancient, newer, older := t.TempDir(), install("10.23"), install("18beta1"), install("14.9 (Debian 14.9-1)")
	dirs := []string{empty, ancient, newer, older}
	for dataVersion, want := range map[string]string{"": newer, "18": newer, "14": older} {
		if got, err := choosePrograms(dirs, dataVersion); err != nil || got.dir != want {
			t.Errorf("for data of version %q: got %+v, %v; want %s", dataVersion, got, err, want)
		}
	}
	if _, err := choosePrograms(dirs[:2], ""); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("got %v, want ErrNotInstalled", err)
	}
}
