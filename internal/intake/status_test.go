package intake

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

const (
	coldYAML      = "- lastTransitionTime: \"2025-05-06T07:08:09Z\"\n  message: too cold\n  status: \"False\"\n  type: Hot\n"
	coldDescribed = "Last Transition Time:  2025-05-06T07:08:09Z\nMessage:  too cold\nStatus:   False\nType:     Hot\n"
	coldJSON      = `{"message":"too cold","status":"False","type":"Hot"}`
)

func statusCases() map[string]objectCase {
	const cold, unlit = "(unnamed): Hot=False (too cold)", "(unnamed): lit=false Hot=False (too cold)"
	yaml := "conditions:\n" + coldYAML + "lit: false\n"
	described := "Conditions:\n" + nested("  ", coldDescribed) + "Lit:  false\n"
	return map[string]objectCase{
		"among prose":          {body: "See:\n\n" + nested("  ", yaml) + "\nWhy?\n", want: []string{"See:", unlit, "Why?"}},
		"fenced":               {body: "```yaml\nstatus:\n" + nested("  ", yaml) + "  ...\n```\n", want: []string{unlit}},
		"first line moved":     {body: strings.TrimSpace(nested("  ", yaml)), want: []string{unlit}},
		"no heading":           {body: coldYAML + "\n- a bullet: `x`\n", want: []string{cold, "- a bullet: `x`"}},
		"twice":                {body: yaml + yaml, want: []string{unlit, unlit}},
		"after metadata":       {body: "metadata:\n  generation: \"3\"\nstatus:\n  observedGeneration: 2\n" + nested("  ", yaml), want: []string{"(unnamed): generation=3 observedGeneration=2 lit=false Hot=False (too cold)"}},
		"before the head":      {body: "status:\n" + nested("  ", yaml) + "kind: Kiln\nmetadata:\n  name: big\n", want: []string{"Kiln big: lit=false Hot=False (too cold)"}},
		"described":            {body: "Status:\n" + nested("  ", described) + "Events:  <none>\n" + kilnLine, want: []string{unlit, "Events:  <none>", kilnLine}},
		"described, moved":     {body: strings.TrimSpace(nested("  ", described)), want: []string{unlit}},
		"described, bare":      {body: nested("    ", coldDescribed), want: []string{cold}},
		"described, two lines": {body: "Status:\n" + strings.Replace(nested("  ", described), "too cold", "too\ncold", 1), want: []string{unlit}},
		"JSON member":          {body: "\"status\": {\n  \"conditions\": [\n    " + coldJSON + "\n  ],\n  \"lit\": false\n},\n", want: []string{unlit}},
		"JSON status":          {body: `{"conditions":[` + coldJSON + `],"lit":false}`, want: []string{unlit}},
		"JSON conditions":      {body: "[" + coldJSON + "]\n", want: []string{cold}},
		"a Pod's":              {body: "conditions:\n- status: \"False\"\n  type: PodScheduled\n", want: []string{"Pod (unnamed): PodScheduled=False"}},
		"no kind":              {body: "metadata:\n  name: big\nstatus:\n" + nested("  ", yaml), want: []string{"big: lit=false Hot=False (too cold)"}},
		"described, no kind":   {body: "Name:  big\nNamespace:  yard\nStatus:\n" + nested("  ", described), want: []string{"yard/big: lit=false Hot=False (too cold)"}},
		"a described Pod":      {body: "Name:  big\nNamespace:  yard\nStatus:  Running\nConditions:\n  Type  Status\n  Ready  False\n"},
		"quoted":               {body: "> " + strings.ReplaceAll(strings.TrimSpace(yaml), "\n", "\n> "), want: []string{unlit}},
		"flattened":            {body: strings.ReplaceAll(yaml, "\n  ", "\n"), want: []string{unlit}},
		"described, flattened": {body: "Status:\nConditions:\n" + coldDescribed + "Lit: false\n", want: []string{unlit}},
		"invalid YAML":         {body: strings.Replace(yaml, "too cold", "too: cold\n  <snip>", 1), want: []string{"(unnamed): lit=false Hot=False (too: cold)"}},
		"from jq":              {body: "[\n  " + coldJSON + "\n]\n{\n  \"lit\": false,\n  \"conditions\": [" + coldJSON + "]\n}\n", want: []string{cold, unlit}},
		"redacted, with a tab": {body: "kind: Kiln\nmetadata:\n\tname: big\n  namespace: <ours>\nstatus:\n" + nested("  ", yaml), want: []string{"Kiln big: lit=false Hot=False (too cold)"}},
		"no conditions":        {body: "Status:\n  all is well\n" + kilnLine, want: []string{"Status:", "  all is well", kilnLine}},
		"a rule's conditions":  {body: "conditions:\n- type: Header\n", want: []string{"conditions:", "- type: Header"}},
		"a log line":           {body: `{"conditions":[` + coldJSON + `],"msg":"a"}`, want: []string{`{"conditions":[` + coldJSON + `],"msg":"a"}`}},
		"items come first": {
			body: `{"items":[{"status":{"observedGeneration":2},"metadata":{"name":"big","generation":3.0},"kind":"Kiln"}],"kind":"List"}`,
			want: []string{"Kiln big: generation=3 observedGeneration=2"},
		},
	}
}

func TestAPastedStatusIsAnUnnamedObject(t *testing.T) {
	hash := regexp.MustCompile(`-\w{6}\)`)
	for name, test := range statusCases() {
		var read collector
		if err := ReadFile(strings.NewReader(test.body), "-", Limits{}, &read); err != nil {
			t.Fatal(name, err)
		}
		got := read.texts()
		for i, text := range got {
			if record, err := snapshot.ReadLine([]byte(text)); err == nil {
				got[i] = hash.ReplaceAllString(record.Describe(), ")")
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
