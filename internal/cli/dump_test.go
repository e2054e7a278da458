package cli_test

import (
	"strings"
	"testing"
)

func TestADumpFolderGivesItsLogsAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	const pod, quoted = "gather/namespaces/pottery/pods/kiln-0/",
		`message: Operation cannot be fulfilled on kilns.pottery.example.org "old": the object has been modified`
	write(t, pod+"manager/manager/logs/current.log", calm("east"))
	write(t, pod+"kiln-0.yaml", quoted)
	write(t, "gather/events.yaml.gz", gzipped(t, quoted))
	write(t, "gather/etcd/snapshot.db", strings.Repeat("\x00\x01\xff\x02", 500))
	write(t, "gather/metrics.tar.gz", gzipped(t, "wal"+strings.Repeat("\x00", 2000)))

	got := run(t, "", "-o", "json", "gather")
	got.want(t, 0, `"operator": "kiln"`, "")
	if report := got.report(t); len(report.Objects) != 1 || report.Input.Files != 1 || got.stderr != "" {
		t.Errorf("got %s%s", got.stdout, got.stderr)
	}
}
