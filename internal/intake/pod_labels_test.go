package intake_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/model"
)

type labelSink []model.PodLabels

func (s *labelSink) Record(r *intake.Record) { *s = append(*s, r.Source.Labels) }
func (*labelSink) Skip(intake.Fault)         {}

func TestEverySenderBringsItsPodsLabels(t *testing.T) {
	const want, labels = "a.io/b=c,team=clay", `{"team":"clay","a.io\/b":"c","bad":"x,y=z","number":1,"nested":{"k":"v"}}`
	forwarded := shipper.AppendForwarded(nil, &intake.Record{Text: []byte("hello"), Source: model.NewSource(model.Source{Pod: "p", Labels: want})}, nil)
	attribute := func(key, value string) string { return `{"key":"` + key + `","value":{"stringValue":"` + value + `"}}` }
	for name, body := range map[string]string{
		"Fluent Bit": `{"date":1,"log":"hello","kubernetes":{"pod_name":"p","labels":` + labels + `}}`,
		"Vector":     `{"message":"hello","source_type":"kubernetes_logs","timestamp":"2025-01-01T00:00:00Z","kubernetes":{"pod_name":"p","pod_labels":` + labels + `}}`,
		"collector":  string(forwarded),
		"OTLP": `{"resourceLogs":[{"resource":{"attributes":[` + attribute("k8s.pod.name", "p") + "," + attribute("k8s.pod.label.team", "clay") + "," +
			attribute("k8s.pod.labels.a.io/b", "c") + `]},"scopeLogs":[{"logRecords":[{"body":{"stringValue":"hello"}}]}]}]}`,
	} {
		read := intake.ReadRequest
		if name == "OTLP" {
			read = intake.ReadOTLP
		}
		var got labelSink
		err := read(strings.NewReader(body), http.Header{"Content-Type": {"application/json"}}, intake.Limits{}, &got)
		if err != nil || !slices.Equal(got, labelSink{want}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
