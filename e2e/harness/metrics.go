package harness

import (
	"bytes"
	"fmt"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Labels select the series that have all of them.
type Labels map[string]string

// Metric scrapes the server and sums a counter's or gauge's selected series.
// It is an error if there are none: absent is not zero.
func (s *Server) Metric(name string, labels Labels) (float64, error) {
	body, err := s.Get("/metrics")
	if err != nil {
		return 0, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		return 0, fmt.Errorf("parse /metrics: %w", err)
	}
	sum, found := 0.0, false
	for _, series := range families[name].GetMetric() {
		if labels.selects(series) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			found = true
		}
	}
	if !found {
		return 0, fmt.Errorf("/metrics has no %s with %v", name, labels)
	}
	return sum, nil
}

// AwaitMetric waits until [Server.Metric] gives want.
func (s *Server) AwaitMetric(name string, labels Labels, want float64) {
	s.t.Helper()
	s.Await(name, func() error {
		got, err := s.Metric(name, labels)
		if err == nil && got != want {
			return fmt.Errorf("%v is %g, want %g", labels, got, want)
		}
		return err
	})
}

func (l Labels) selects(series *dto.Metric) bool {
	matched := 0
	for _, pair := range series.GetLabel() {
		if want, ok := l[pair.GetName()]; ok && want == pair.GetValue() {
			matched++
		}
	}
	return matched == len(l)
}
