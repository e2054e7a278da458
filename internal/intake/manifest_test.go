package intake

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

const (
	kilnYAML = `apiVersion: clay.test/v1
kind: Kiln
metadata:
  annotations:
    applied: |
      {"apiVersion":"clay.test/v1","spec":{"glaze":"PRIVATE"}}

      ---
  generation: 3
  name: big
  namespace: yard
spec:
  glaze: PRIVATE
status:
  conditions:
  - message: 'too cold:
      wait'
    status: "False"
    type: Hot
  - reason: Shut
    status: True
    type: Closed
  lit: false
  observedGeneration: 2
`
	kilnMembers = `"metadata":{"generation":3,"name":"big","namespace":"yard"},"spec":{"glaze":"PRIVATE"},"status":{"conditions":[` +
		`{"message":"too cold: wait","status":"False","type":"Hot"},{"reason":"Shut","status":"True","type":"Closed"}],"lit":false,"observedGeneration":2}}`
	kilnJSON      = `{"apiVersion":"clay.test/v1","kind":"Kiln",` + kilnMembers
	kilnDescribed = `Name:         big
Namespace:    yard
Labels:       a=b
              c=d
API Version:  clay.test/v1
Kind:         Kiln
Metadata:
  Generation:  3
Spec:
  Glaze:  PRIVATE
Status:
  Conditions:
    Message:  too
cold: wait
    Status:   False
    Type:     Hot
    Reason:   Shut
    Status:   True
    Type:     Closed
  Lit:        false
  Observed Generation:  2
Events:
  Type     Reason  Message
  Warning  Failed  PRIVATE
`
	kilnState = "generation=3 observedGeneration=2 lit=false Hot=False (too cold: wait) Closed=True (Shut)"
	kiln      = "Kiln yard/big: " + kilnState
	kilnLine  = "I0506 07:08:09.1 1 a.go:1] hot"
)

func nested(first, text string) string {
	return first + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+strings.Repeat(" ", len(first))) + "\n"
}

type objectCase struct {
	body      string
	want      []string
	malformed int
}

func objectCases() map[string]objectCase {
	const secret = "apiVersion: v1\ndata:\n  key: PRIVATE\nkind: Secret\nmetadata:\n  name: key\n  namespace: yard\ntype: Opaque\n"
	_, untyped, _ := strings.Cut(kilnYAML, "Kiln\n")
	one, two, gone := []string{kiln}, []string{kiln, kiln}, []string{kiln, "Kiln yard/big: deleted " + kilnState}
	return map[string]objectCase{
		"YAML":             {body: kilnYAML, want: one},
		"CRLF":             {body: strings.ReplaceAll(kilnYAML, "\n", "\r\n"), want: one},
		"documents":        {body: "---\n" + kilnYAML + "---\n" + secret, want: []string{kiln, "Secret yard/key:"}},
		"no separator":     {body: kilnYAML + kilnYAML, want: two},
		"pasted":           {body: "Look:\n```yaml\n" + nested("    ", kilnYAML) + "```\n", want: []string{"Look:", kiln}},
		"YAML list":        {body: "apiVersion: v1\nitems:\n" + nested("- ", kilnYAML) + nested("- ", kilnYAML) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n", want: two},
		"typed YAML list":  {body: "apiVersion: clay.test/v1\nitems:\n" + nested("  - ", untyped) + "kind: KilnList\n", want: one},
		"empty YAML list":  {body: "apiVersion: v1\nitems: []\nkind: List\nmetadata: {}\n"},
		"YAML watch":       {body: "object:\n" + nested("  ", kilnYAML) + "type: ADDED\n---\nobject:\n" + nested("  ", kilnYAML) + "type: DELETED\n", want: gone},
		"JSON":             {body: kilnJSON + kilnJSON, want: two},
		"JSON list":        {body: `{"apiVersion":"v1","items":[` + kilnJSON + ",\n" + kilnJSON + `],"kind":"List","metadata":{"a":"}"}}`, want: two},
		"typed JSON list":  {body: `{"kind":"KilnList","apiVersion":"clay.test/v1","metadata":{},"items":[{` + kilnMembers + `]}`, want: one},
		"kind comes last":  {body: `{"apiVersion":"clay.test/v1","items":[{` + kilnMembers + `],"kind":"KilnList"}`, want: one},
		"JSON watch":       {body: `{"type":"ADDED","object":` + kilnJSON + "}\n" + `{"type":"DELETED","object":` + kilnJSON + "}", want: gone},
		"described":        {body: kilnDescribed + "\n\n" + kilnDescribed, want: two},
		"described Secret": {body: "Name:  key\nNamespace:  yard\n\nType:  Opaque\n\nData\n====\ntoken:  PRIVATE\n", want: []string{"Secret yard/key:"}},
		"condition table": {
			body: "Name:  web\nNamespace:  yard\nStrategyType:  Recreate\nConditions:\n  Type  Status  Reason\n  ----  ------  ------\n  Available  False  Few\nEvents:  <none>\n",
			want: []string{"Deployment yard/web: Available=False (Few)"},
		},
		"an Event":     {body: "apiVersion: v1\nkind: Event\nmessage: PRIVATE\nmetadata:\n  name: e\n"},
		"among logs":   {body: kilnLine + "\n" + kilnYAML + kilnLine + "\n" + kilnDescribed + `{"msg":"a"}` + "\n" + kilnJSON, want: []string{kilnLine, kiln, kilnLine, kiln, `{"msg":"a"}`, kiln}},
		"after a ship": {body: shipped("a") + "\n" + kilnYAML, want: []string{"a", kiln}},
		"no object":    {body: "Name: big\nmetadata:\n  a: b\n" + kilnLine, want: []string{"Name: big", "metadata:", "  a: b", kilnLine}},
		"broken YAML":  {body: "apiVersion: v1\nkind: Secret\ndata: [PRIVATE\n---\n" + kilnYAML, want: one, malformed: 1},
		"broken item":  {body: "apiVersion: v1\nitems:\n- a: 'PRIVATE\n" + nested("- ", kilnYAML), want: one, malformed: 1},
		"cut list":     {body: `{"apiVersion":"v1","items":[` + kilnJSON + "," + kilnJSON[:150], want: one, malformed: 1},
		"cut JSON":     {body: kilnYAML + kilnJSON[:150], want: one, malformed: 1},
	}
}

func TestObjectsBecomeSnapshots(t *testing.T) {
	for name, test := range objectCases() {
		t.Run(name, func(t *testing.T) {
			var trickled collector
			if err := ReadFile(iotest.OneByteReader(strings.NewReader(test.body)), "-", Limits{}, &trickled); err != nil {
				t.Fatal(err)
			}
			for _, read := range []*collector{&trickled, post(t, test.body, Limits{})} {
				got := read.texts()
				if text := strings.Join(got, "\n"); strings.Contains(text, "PRIVATE") {
					t.Errorf("too much was kept: %s", text)
				}
				for i, text := range got {
					if record, err := snapshot.ReadLine([]byte(text)); err == nil {
						got[i] = record.Describe()
					}
				}
				if diff := cmp.Diff(test.want, got); diff != "" || read.skipped != [2]int{test.malformed, 0} {
					t.Errorf("skipped %v\n%s", read.skipped, diff)
				}
			}
		})
	}
}

func TestAListMayExceedTheRecordLimit(t *testing.T) {
	const items, limit = 3000, 2048
	huge := strings.Repeat("x", limit)
	const event = `{"level":"Metadata","auditID":"a","stage":"ResponseComplete"}`
	for name, body := range map[string]string{
		"YAML":  "apiVersion: v1\nitems:\n- a: " + huge + "\n" + strings.Repeat(nested("- ", kilnYAML), items) + "kind: List\n",
		"JSON":  `{"apiVersion":"v1","items":[{"a":"\"}` + huge + `"}` + strings.Repeat(","+kilnJSON, items) + `],"kind":"List"}`,
		"audit": `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[{"a":"` + huge + `"}` + strings.Repeat(","+event, items) + `]}`,
	} {
		if got := post(t, body, Limits{Record: limit}); len(got.records) != items || got.skipped != [2]int{0, 1} {
			t.Errorf("%s: got %d records, skipped %v", name, len(got.records), got.skipped)
		}
	}
}

func TestAnObjectInAPodsLogIsNoSnapshot(t *testing.T) {
	var got collector
	if err := ReadFile(strings.NewReader(kilnYAML+kilnJSON+"\n"+kilnDescribed), "kiln-0_yard_manager.log", Limits{}, &got); err != nil {
		t.Fatal(err)
	}
	texts := append(got.texts(), post(t, shipped(kilnJSON), Limits{}).texts()...)
	if text := strings.Join(texts, "\n"); strings.Contains(text, "loopwatchSnapshot") || strings.Count(text, kilnJSON) != 2 {
		t.Errorf("got %s", text)
	}
}

func TestNothingButBrokenYAMLIsAnError(t *testing.T) {
	err := ReadFile(strings.NewReader("apiVersion: v1\nkind: [\n"), "a.yaml", Limits{}, &collector{})
	if broken, ok := errors.AsType[*DecodeError](err); !ok || !strings.Contains(broken.Cause, "YAML") {
		t.Errorf("got %v", err)
	}
}

func TestASavedWatchNamesAFlip(t *testing.T) {
	var stream strings.Builder
	for i := range 12 {
		fmt.Fprintf(&stream, `{"apiVersion":"clay.test/v1","kind":"Kiln","metadata":{"name":"big","resourceVersion":"%d","managedFields":[`+
			`{"manager":"m%d","time":"2025-05-06T07:08:%02dZ","fieldsV1":{"f:spec":{"f:heat":{}}}}]},"spec":{"heat":%[2]d}}`, i+1, i%2, i)
	}
	texts := post(t, stream.String(), Limits{}).texts()
	if last, err := snapshot.ReadLine([]byte(texts[len(texts)-1])); err != nil || last.Snapshot.Flip == nil || last.Snapshot.Flip.Field != "spec.heat" {
		t.Errorf("got %s, %v", texts[len(texts)-1], err)
	}
}

func FuzzObjects(f *testing.F) {
	for _, test := range statusCases() {
		f.Add(test.body)
	}
	for _, test := range objectCases() {
		f.Add(test.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var got collector
		err := ReadFile(strings.NewReader(body), "-", Limits{Record: 2048}, &got)
		if _, undecodable := errors.AsType[*DecodeError](err); err != nil && !undecodable {
			t.Fatal(err)
		}
		for _, r := range got.records {
			if _, err := snapshot.ReadLine(r.Text); err != nil && snapshot.IsLine(r.Text) && !strings.Contains(body, "loopwatchSnapshot") {
				t.Fatalf("%s: %v", r.Text, err)
			}
		}
	})
}
