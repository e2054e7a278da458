package parse_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestConflictTargets(t *testing.T) {
	own, child := rejection("kites.sky.test", "red"), rejection("pods", "tail")
	const parent = "error Kite.sky.test beach/red; "
	for _, test := range []struct{ name, line, want string }{
		{
			"own object", jsonLine("error", "Reconciler error", kitePass+errorField(own)),
			"conflict kites.sky.test beach/red; failure Kite.sky.test beach/red",
		},
		{"child, at info level", jsonLine("info", child, kitePass), parent + "conflict Pod beach/tail"},
		{"said twice", jsonLine("error", child, kitePass+errorField(child)), parent + "conflict Pod beach/tail"},
		{"cluster-scoped", jsonLine("info", rejection("nodes", "n1"), kitePass), parent + "conflict Node /n1"},
		{"namespace in text", jsonLine("info", "saving dune/tail: "+child, kitePass), parent + "conflict Pod dune/tail"},
		{"kind before the slash", jsonLine("info", "saving pod/tail: "+child, kitePass), parent + "conflict Pod beach/tail"},
		{"namespace in a URL", "PUT /api/v1/namespaces/dune/pods/tail: " + child, "conflict Pod dune/tail"},
		{"namespace in a field", jsonLine("info", child, kitePass+`,"Pod":{"name":"tail","namespace":"dune"}`), parent + "conflict Pod dune/tail"},
		{"namespace key alone", jsonLine("info", child, `"namespace":"dune"`), "conflict Pod dune/tail"},
		{"cluster-scoped parent", jsonLine("info", child, `"controller":"wind","request":"/west"`), "error ? /west; conflict Pod ?/tail"},
		{"deep quoting", strconv.Quote(strconv.Quote(strconv.Quote(own))), "conflict kites.sky.test ?/red"},
		{"older wording", `nodes "n1" cannot be updated: the object has been modified`, "conflict Node /n1"},
		{"aggregate", "[" + own + ", " + child + "]", "conflict kites.sky.test ?/red; conflict Pod ?/tail"},
		{"custom type with a built-in's name", rejection("nodes.disk.test", "n1"), "conflict nodes.disk.test ?/n1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := summary(parseLines(test.line)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestConflictLinksParentAndTarget(t *testing.T) {
	seen := observations(parseLines(jsonLine("error", "Not saved", kitePass+errorField(rejection("pods", "tail")))))
	parent, target := seen[0], seen[1]
	if got := parent.Detail.Rejected.String(); got != "Pod beach/tail" || parent.Detail.Parent != nil {
		t.Errorf("the parent's detail: %+v, rejected %q", parent.Detail, got)
	}
	if got := target.Detail.Parent.String(); got != "Kite beach/red" || target.Detail.Rejected != nil {
		t.Errorf("the target's detail: %+v, parent %q", target.Detail, got)
	}
	if target.Pass == 0 || target.Pass != parent.Pass || target.Signature.Type.Group != model.Stated("") {
		t.Errorf("the target: %+v, %+v", target, target.Signature)
	}
}

func TestTargetsUnderOneKeyHaveTheirOwnLine(t *testing.T) {
	seen := observations(parseLines(rejection("pods", "red") + ", " + rejection("services", "red")))
	if len(seen) != 2 || seen[0].Line == seen[1].Line {
		t.Errorf("got %+v", seen)
	}
}

func TestEchoIsTheCallerOrTheWording(t *testing.T) {
	echo := func(message, extra string) uint64 {
		return observations(parseLines(jsonLine("error", message, errorField(rejection("pods", "tail"))[1:]+extra)))[0].Detail.Echo
	}
	if echo("try 1 for tail", "") != echo("try 22 for tail", "") || echo("not saved", "") == echo("Reconciler error", "") {
		t.Error("without a caller, the echo must follow the wording")
	}
	if echo("one", `,"caller":"a/b.go:1"`) != echo("other", `,"caller":"a/b.go:1"`) ||
		echo("one", `,"caller":"a/b.go:1"`) == echo("one", `,"caller":"a/b.go:2"`) {
		t.Error("with a caller, the echo must follow it")
	}
}

func TestLongErrorKeepsItsConflict(t *testing.T) {
	long := "saving " + strings.Repeat("é", 2000) + ": " + rejection("pods", "tail")
	seen := observations(parseLines(jsonLine("error", "Not saved", `"stacktrace":"main.run\n\t/workspace/main.go:9"`+errorField(long))))[0]
	for text, limit := range map[string]int{seen.Text: model.MaxText, seen.Detail.Error: model.MaxError} {
		if len(text) > limit || !strings.Contains(text, "on pods") || !strings.Contains(text, "saving") || strings.Contains(text, "main.run") {
			t.Errorf("%d bytes: %s", len(text), text)
		}
	}
	if seen.Detail.Site != "main.go:9" {
		t.Errorf("site %q", seen.Detail.Site)
	}
}
