package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const distVersion = "v7.8.9"

func TestProgramsWorkFromAGitURLAndFromTheArchive(t *testing.T) {
	clone, prefix, unpacked := cloneWorkingTree(t), t.TempDir(), t.TempDir()
	// With a release's own flags, every dependency would be compiled a second time.
	cgo := strings.TrimSpace(string(stdoutOf(t, exec.CommandContext(t.Context(), "go", "env", "CGO_ENABLED"))))
	stdoutOf(t, exec.CommandContext(t.Context(), "make", "-C", clone, "install", "dist",
		"PREFIX="+prefix, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "BUILDFLAGS=", "CGO_ENABLED="+cgo))

	name := fmt.Sprintf("loopwatch_%s_%s_%s", distVersion, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(clone, "dist", name+".tar.gz")
	sums := string(contentOf(t, filepath.Join(clone, "dist", "loopwatch_"+distVersion+"_checksums.txt")))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(contentOf(t, archive)), name); sums != want {
		t.Errorf("the checksums are %q, want %q", sums, want)
	}
	stdoutOf(t, exec.CommandContext(t.Context(), "tar", "-xzf", archive, "-C", unpacked))
	checkKrewPlugin(t, filepath.Join(clone, "dist"), "kubectl-"+name+".tar.gz")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	root := filepath.Join(unpacked, name)
	if !strings.Contains(string(contentOf(t, filepath.Join(root, "LICENSE"))), "Apache License") {
		t.Error("the archive's LICENSE is not the licence")
	}
	stdoutOf(t, helm(t, "template", filepath.Join(root, "deploy", "helm", "loopwatch"), fullValues))
	t.Run("git", func(t *testing.T) { checkInstalled(t, filepath.Join(prefix, "bin")) })
	t.Run("archive", func(t *testing.T) { checkInstalled(t, root) })
}

func checkKrewPlugin(t *testing.T, dist, archive string) {
	manifest := string(contentOf(t, filepath.Join(dist, "loopwatch.yaml")))
	sum := fmt.Sprintf("%x", sha256.Sum256(contentOf(t, filepath.Join(dist, archive))))
	for _, want := range []string{"version: " + distVersion + "\n", "/" + distVersion + "/" + archive + "\n", sum} {
		if !strings.Contains(manifest, want) {
			t.Errorf("the krew manifest lacks %q:\n%s", want, manifest)
		}
	}
	unpacked := t.TempDir()
	stdoutOf(t, exec.CommandContext(t.Context(), "tar", "-xzf", filepath.Join(dist, archive), "-C", unpacked))
	for _, name := range []string{"kubectl-loopwatch", "LICENSE"} {
		if info, err := os.Lstat(filepath.Join(unpacked, name)); err != nil || !info.Mode().IsRegular() {
			t.Errorf("the plugin's archive has no regular file %s (%v)", name, err)
		}
	}
}

// cloneWorkingTree clones a tagged commit of the checkout as it is now, uncommitted edits included.
func cloneWorkingTree(t *testing.T) string {
	origin, clone := t.TempDir(), t.TempDir()
	git := func(args ...string) {
		command := exec.CommandContext(t.Context(), "git", args...)
		command.Dir, command.Env = origin, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + origin}
		stdoutOf(t, command)
	}
	git("init")
	git("--work-tree", loopwatch.Root, "add", "--all")
	git("-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--message", "Release")
	git("tag", distVersion)
	git("clone", "file://"+origin, clone)
	return clone
}

func checkInstalled(t *testing.T, dir string) {
	t.Chdir(t.TempDir())
	installed := harness.Programs{Server: filepath.Join(dir, "loopwatch-server"), Ingest: filepath.Join(dir, "loopwatch-ingest")}
	run := func(program string, args ...string) string {
		return string(stdoutOf(t, exec.CommandContext(t.Context(), program, args...)))
	}
	for _, program := range []string{installed.Server, installed.Ingest} {
		if got, want := run(program, "--version"), filepath.Base(program)+" "+distVersion+"\n"; got != want {
			t.Errorf("--version prints %q, want %q", got, want)
		}
	}

	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	if help := run("kubectl", "loopwatch", "--help"); !strings.HasPrefix(help, "Usage: kubectl loopwatch") {
		t.Errorf("the plugin's help is:\n%s", help)
	}
	if offered := run("kubectl", "__complete", "loopwatch", "--sin"); !strings.HasPrefix(offered, "--since\n") {
		t.Errorf("kubectl completes --sin as %q", offered)
	}

	operator := newContainerLog(t, t.TempDir(), kilnPod, "manager")
	operator.append(passes("raku", time.Now().Add(-2*time.Minute), 240)...)
	if report := run(installed.Ingest, operator.path); !strings.Contains(report, "WARNING") || !strings.Contains(report, "studio/raku") {
		t.Errorf("the report misses the hot loop:\n%s", report)
	}

	server := installed.StartServer(t)
	run(installed.Ingest, "--server", server.URL(), "--cluster", cluster, operator.path)
	incident := awaitHotLoop(server, kiln("raku"))
	if page, err := server.Get("/incidents/" + incident.ID); err != nil || !strings.Contains(string(page), "raku") {
		t.Errorf("the incident's page does not name its object (%v):\n%s", err, page)
	}
}
