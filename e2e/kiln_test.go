package e2e

import (
	"fmt"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

// The tests' operator reconciles Kilns and logs as controller-runtime does.
const (
	cluster = "test-east"
	kilnPod = "kiln-operator-7c9d6b5f48-x2k4p"
)

func kiln(name string) harness.ObjectRef {
	return harness.ObjectRef{Cluster: cluster, Group: "pottery.example.org", Kind: "Kiln", Namespace: "studio", Name: name}
}

func kilnLine(at time.Time, name, level, message, more string) logLine {
	return logLine{at: at, text: fmt.Sprintf(
		`{"level":%q,"ts":%q,"msg":%q,"controller":"kiln","controllerGroup":"pottery.example.org","controllerKind":"Kiln",`+
			`"Kiln":{"name":%[4]q,"namespace":"studio"},"namespace":"studio","name":%[4]q,"reconcileID":"%[4]s-%[5]x"%[6]s}`,
		level, at.UTC().Format(time.RFC3339), message, name, at.UnixNano(), more)}
}

// passes logs count clean passes, two a second.
func passes(name string, from time.Time, count int) []logLine {
	lines := make([]logLine, count)
	for i := range lines {
		lines[i] = kilnLine(from.Add(time.Duration(i)*time.Second/2), name, "info", "Checking the temperature", "")
	}
	return lines
}

// longConflict logs a pass that a conflict fails, on a line that the runtime has to split.
func longConflict(name string, at time.Time) logLine {
	rejection := fmt.Sprintf("Operation cannot be fulfilled on kilns.pottery.example.org %q: "+
		"the object has been modified; please apply your changes to the latest version and try again", name)
	return kilnLine(at, name, "error", "Reconciler error",
		fmt.Sprintf(`,"schedule":%q,"error":%q`, strings.Repeat("cone 6 ", criLineLimit/3), rejection))
}
