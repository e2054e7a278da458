package parse_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func auditMembers(group, resource, body string) string {
	return fmt.Sprintf(`"level":"RequestResponse","auditID":%q,"stage":"ResponseComplete","verb":"update","user":{"username":"wind"},`+
		`"objectRef":{"apiGroup":%q,"resource":%[1]q,"namespace":"beach","name":"red"},"responseStatus":{"code":200},`+
		`"requestObject":%[3]s,"responseObject":%[3]s,"stageTimestamp":%[4]q}`, resource, group, body, noon)
}

func TestAuditEventsByEveryRoute(t *testing.T) {
	const head = `"kind":"Event","apiVersion":"audit.k8s.io/v1",`
	quote := func(members string) string { return fmt.Sprintf("%q", "{"+head+members) }
	routes := map[string]func(members string) string{
		"file":              func(m string) string { return "{" + head + m },
		"Fluent Bit text":   func(m string) string { return `[{"date":1748779200.5,"log":` + quote(m) + `}]` },
		"Fluent Bit parsed": func(m string) string { return `{"date":1748779200.5,` + head + m },
		"Vector text": func(m string) string {
			return `{"file":"/var/log/audit.log","message":` + quote(m) + `,"source_type":"file","timestamp":"` + noon + `"}`
		},
		"Vector parsed": func(m string) string {
			return `{"host":"a","source_type":"file","timestamp":"` + noon + `",` + head + m
		},
		"webhook": func(m string) string {
			return `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[{` + m + `]}`
		},
		"OTLP": func(m string) string {
			return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":` + quote(m) + `}}]}]}]}`
		},
	}
	for name, wrap := range routes {
		t.Run(name, func(t *testing.T) {
			var shown strings.Builder
			p := parse.New(parse.Options{Explain: func(e parse.Explanation) { shown.WriteString(e.Text) }})
			read := intake.ReadRequest
			if name == "OTLP" {
				read = intake.ReadOTLP
			}
			for _, members := range []string{
				auditMembers("sky.test", "kites", `{"apiVersion":"sky.test/v1","kind":"Kite","metadata":{"name":"red"},"spec":{"a":"PRIVATE"},"status":{"up":true}}`),
				auditMembers("", "secrets", `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"red","labels":{"a":"PRIVATE"}},"data":{"a":"PRIVATE"}}`),
			} {
				if err := read(strings.NewReader(wrap(members)), http.Header{"Content-Type": {"application/json"}}, intake.Limits{}, showing{p, &shown}); err != nil {
					t.Fatal(err)
				}
			}
			batch, events := p.Batch(), map[model.Action]int{}
			for _, entry := range batch.Entries {
				for _, seen := range entry.Observations {
					events[seen.Signature.Action]++
					if err := json.NewEncoder(&shown).Encode([]any{seen.Text, seen.Detail}); err != nil {
						t.Fatal(err)
					}
				}
			}
			if events[model.ActionWrite] != 2 || events[model.ActionSnapshot] != 1 || strings.Contains(shown.String(), "PRIVATE") {
				t.Errorf("got %v from %s", events, &shown)
			}
			if sources := coverage.Of("", []model.Batch{batch}); len(sources) != 1 || sources[0].Kind != coverage.Audit || len(sources[0].Gaps) > 0 {
				t.Errorf("got %+v", sources)
			}
		})
	}
}

// showing also notes each record as it would be sent to a server.
type showing struct {
	*parse.Parser
	shown *strings.Builder
}

func (s showing) Record(record *intake.Record) {
	s.shown.Write(intake.AppendForwarded(nil, record, new(audit.Stream)))
	s.Parser.Record(record)
}

func TestASnapshotQuotesAConflictThatIsNotCounted(t *testing.T) {
	p := parse.New(parse.Options{})
	object := "$ kubectl get kite red -o yaml\napiVersion: sky.test/v1\nkind: Kite\nmetadata:\n  name: red\n  namespace: beach\n" +
		"status:\n  conditions:\n  - type: Ready\n    message: '" + rejection("kites.sky.test", "red") + "'\n"
	if err := intake.ReadFile(strings.NewReader(object), "-", intake.Limits{}, p); err != nil {
		t.Fatal(err)
	}
	batch := p.Batch()
	if len(batch.Entries) != 1 || len(batch.Entries[0].Observations) != 1 || batch.Entries[0].Observations[0].Signature.Action != model.ActionSnapshot {
		t.Errorf("got %+v", batch.Entries)
	}
	if source := coverage.Of("", []model.Batch{batch})[0]; source.Kind != coverage.Snapshot || !source.Operator || len(source.Gaps) > 0 {
		t.Errorf("got %+v", source)
	}
}

func TestAPodsLogCannotSpeakForTheScan(t *testing.T) {
	line := heartbeat.Line(model.Heartbeat{Began: model.At(time.Now()), At: model.At(time.Now()), Collector: true})
	for pod, want := range map[string]bool{"": true, "kite-0": false} {
		p := parse.New(parse.Options{})
		p.Record(&intake.Record{Text: line, Source: model.NewSource(model.Source{Name: "scan", Pod: pod})})
		if got := p.Batch().Sources[0].Heartbeat != nil; got != want {
			t.Errorf("from pod %q: taken as a heartbeat = %t", pod, got)
		}
	}
}
