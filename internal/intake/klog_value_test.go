package intake

import (
	"slices"
	"strings"
	"testing"
)

const (
	klogHead = `E0506 07:08:09.123456       1 loop.go:7] "Reconciler error" err=<`
	klogKeys = ` > controller="kiln" namespace="pottery" name="big"`
	klogNext = `I0506 07:08:10.000000       1 loop.go:9] "Cooling"`
)

func TestKlogValueOnSeveralLinesIsOneRecord(t *testing.T) {
	lines := []string{klogHead, "\tno fuel", "\tno clay", ` > detail=<`, "\tcold", klogKeys, klogNext}
	want := []string{strings.Join(lines[:6], "\n"), klogNext}
	for name, wrap := range map[string]func(string) string{
		"bare":       func(line string) string { return line },
		"CRI":        func(line string) string { return stamp + " stderr F " + line },
		"timestamps": func(line string) string { return stamp + " " + line },
		"kubectl":    func(line string) string { return "[pod/" + kilnPod + "/manager] " + line },
		"stern":      func(line string) string { return kilnPod + " manager " + line },
		"quoted":     func(line string) string { return "> " + line },
		"shipped":    func(line string) string { return `{"date":1746515289.5,"log":` + quoted(line) + `}` },
	} {
		var body strings.Builder
		for _, line := range lines {
			body.WriteString(wrap(line) + "\n")
		}
		if got := post(t, body.String(), Limits{}).texts(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestUnfinishedKlogValueLosesNoLine(t *testing.T) {
	long := "\t" + strings.Repeat("x", 150)
	for name, want := range map[string][]string{
		"cut off":        {klogHead + "\n\tno fuel"},
		"grepped":        {klogHead, klogHead, klogNext},
		"over the limit": {klogHead, long, klogKeys},
	} {
		if got := post(t, strings.Join(want, "\n"), Limits{Record: 200}).texts(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	body := "[pod/a-0/manager] " + klogHead + "\n[pod/b-0/manager] \tnot yours\n"
	if got := post(t, body, Limits{}).texts(); len(got) != 2 {
		t.Errorf("another pod's line was joined: %q", got)
	}
}
