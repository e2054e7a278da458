package bugreport_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// filled reports a problem that has s wherever a log can put text.
func filled(s string) string {
	object, name := model.Object{Type: model.Type{Kind: "Kiln", Group: model.Stated(s)}, Key: model.Key{Name: s}}, model.OrNull(s)
	return bugreport.Markdown(
		model.Problem{
			Type: rules.TypeStalled, Severity: model.SeverityWarning, Objects: 1, Operator: name, Controller: name, Site: name,
			FirstSeenIn: name + "1", GoneSince: &model.ImageRun{Image: s + "2"},
		},
		[]model.Incident{{
			Object: object, Related: &object, Summary: s, Fix: s, Error: name, Field: name, Writers: []string{s}, Images: []string{s},
			Observed: []string{s}, Inferred: []string{s}, Missing: []string{s}, Evidence: []model.Evidence{{Source: s, Text: s}},
		}})
}

// parse gives the elements other than text and code spans, and the text outside code.
func parse(markdown string) (elements []string, prose string) {
	source := []byte(markdown)
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := node.(*ast.Text); {
		case !entering || node.Kind() == ast.KindCodeSpan:
			return ast.WalkSkipChildren, nil
		case isText:
			prose += string(words.Value(source))
		default:
			elements = append(elements, node.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return elements, prose
}

func TestTextFromLogsStaysText(t *testing.T) {
	pieces := []string{
		"`", "``", "```", "~~~", "|", "<b>", "<!--", "[a](b)", "![a](b)", "https://kiln.example", "www.kiln.example", "a@kiln.example",
		"@potter", "#12", "GH-12", "abc1234", ":fire:", "$x$", "&lt;", "*", "_", `\`, "-", "1.", "2)", ">", "=", "(", `"`, ".", "word",
		" ", " ", "\n", "\n\n", "\r", "\x1b[2J", "\u202e",
	}
	want, _ := parse(filled("word"))
	random := rand.New(rand.NewPCG(4, 4))
	for range 1000 {
		var s string
		for range 1 + random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		if strings.TrimSpace(s) == "" {
			continue
		}
		markdown := filled(s)
		got, prose := parse(markdown)
		if !slices.Equal(got, want) {
			t.Fatalf("%q changed the structure:\n%s", s, markdown)
		}
		for _, live := range []string{"@", "#", "GH-12", "abc1234", ":fire:", "$", "&", "<", "|", "`"} {
			if strings.Contains(prose, live) {
				t.Fatalf("%q left %q outside code:\n%s", s, live, markdown)
			}
		}
		if strings.ContainsFunc(markdown, func(r rune) bool { return r != '\n' && format.Hidden(r) }) {
			t.Fatalf("%q let a control character out", s)
		}
	}
}

func TestProseLeavesOrdinaryWordsAlone(t *testing.T) {
	got := bugreport.Prose("Kiln pottery/east lost 1,797 writes (2.7/s) at 10:04:00: another's won.")
	if want := "Kiln `pottery/east` lost 1,797 writes (2.7/s) at 10:04:00: another's won."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReportTellsTheWorstAndCountsTheRest(t *testing.T) {
	problem := model.Problem{Type: rules.TypeHotLoop, Cause: rules.CauseSelfTriggered, Severity: model.SeverityWarning, Objects: 40, Site: "fire.go:9"}
	var incidents []model.Incident
	for i := range 12 {
		incidents = append(incidents, model.Incident{
			Type: rules.TypeHotLoop, Severity: model.SeverityWarning, Count: int64(100 + i), Images: []string{"kiln:v2"},
			Object:   model.Object{Type: model.Type{Kind: "Kiln"}, Key: model.Key{Name: fmt.Sprint("k", i)}},
			Observed: []string{fmt.Sprint("Fact ", i)}, Inferred: []string{"A guess."}, Fix: "Write less.",
			Evidence: []model.Evidence{{Source: "/home/potter/kiln.log", Text: "panic\nat fire.go"}},
		})
	}
	got := bugreport.Markdown(problem, incidents)
	for _, want := range []string{
		"# Hot loop on 40 objects (self-triggered)\n", "**Images:** `kiln:v2`\n", "**Call site:** `fire.go:9`\n",
		"- `Kiln k11`: 111 passes, warning, not seen to end\n", "- and 30 more objects\n", "On `Kiln k11`:\n\n- Fact 11\n",
		"## Inferred\n\n- A guess.\n", "From `kiln.log`:\n\n```text\npanic\nat fire.go\n```\n", "## Suggested fix\n\nWrite less.\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	if got := bugreport.Markdown(problem, nil); strings.Contains(got, "## Evidence") {
		t.Errorf("an empty section:\n%s", got)
	}
}

func TestTellsWhichVersionsHadTheProblem(t *testing.T) {
	problem := model.Problem{Type: rules.TypeHotLoop, FirstSeenIn: "registry.example/kiln:v1.4.2"}
	if got, want := bugreport.Markdown(problem, nil), "**Versions:** first seen in `v1.4.2`\n"; !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
	problem.GoneSince = &model.ImageRun{Image: "registry.example/kiln:v1.4.3", Passes: 2000}
	if got, want := bugreport.Markdown(problem, nil), "; gone since `v1.4.3`: 2,000 passes without it\n"; !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}
