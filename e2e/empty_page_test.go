package e2e

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestTheEmptyPagesBlocksWorkAsShown(t *testing.T) {
	t.Parallel()
	program := harness.Optional(t, "fluent-bit", "https://docs.fluentbit.io/manual/installation")
	server, dir, start := loopwatch.StartServer(t), t.TempDir(), time.Now().Add(-time.Minute)
	page, err := server.Get("/")
	if err != nil {
		t.Fatal(err)
	}
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile(`(?s)<pre id="(\w+)">(.*?)</pre>`).FindAllStringSubmatch(string(page), -1) {
		blocks[block[1]] = html.UnescapeString(block[2]) + "\n"
	}

	newContainerLog(t, dir, kilnPod, "manager").append(passes("raku", start, 3)...)
	harness.Start(t, nil, program, "--config", harness.TempFile(t, "fluent-bit.yaml", `
includes:
  - `+harness.TempFile(t, "output.yaml", blocks["shipper"])+`
pipeline:
  inputs:
    - {name: tail, tag: kube.*, read_from_head: on, multiline.parser: cri, path: "`+dir+`/*.log"}
`))

	containerLog{t, filepath.Join(dir, "kubectl.out")}.append(passes("salt", start, 2)...)
	containerLog{t, filepath.Join(dir, "operator.txt")}.append(passes("soda", start, 1)...)
	shell := exec.CommandContext(t.Context(), "sh", "-ec", `
kubectl() { cat kubectl.out; }
mkdir files; mv operator.txt files/operator.log
`+blocks["curl"]+"cd files\n"+blocks["ingest"])
	bin := t.TempDir()
	if err := os.Symlink(loopwatch.Ingest, filepath.Join(bin, "loopwatch-ingest")); err != nil {
		t.Fatal(err)
	}
	shell.Dir, shell.Env = dir, []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	object := func(name string, passes int) harness.Object {
		o := harness.Object{ObjectRef: kiln(name), Reconciles: passes}
		o.Cluster = "default"
		return o
	}
	awaitObjects(server, object("raku", 3), object("salt", 2), object("soda", 1))
}
