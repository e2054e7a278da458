package metrics

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// maxText bounds each part of an alert's text, in characters.
const maxText = 600

// faultSeries are what LoopwatchProblem is made of. Unlike a problem's series, they keep their
// labels when a better diagnosis regroups the incidents.
type faultSeries struct {
	objects, text *prometheus.Desc
	podLabels     []string
}

func newFaultSeries(describe func(name, help string, labels ...string) *prometheus.Desc, podLabels []string) faultSeries {
	labels := slices.Clone(problemLabels)
	for _, key := range podLabels {
		labels = append(labels, labelName(key))
	}
	return faultSeries{
		podLabels: podLabels,
		objects: describe("loopwatch_alert_objects",
			"Objects that a fault harms now, or 0 while it is muted, under the labels that it began with. The same on every replica.", labels...),
		text: describe("loopwatch_alert_text_timestamp_seconds",
			"When the text of a fault's alert, which is in the labels, was written. The same on every replica.",
			"problem", "current_problem", "type", "cause", "summary", "first_step"),
	}
}

// collect takes problems whose Severity is that of their alert.
func (s faultSeries) collect(out sink, problems []query.OpenProblem) {
	faults := map[model.ID][]query.OpenProblem{}
	for _, p := range problems {
		faults[p.Alert.Problem] = append(faults[p.Alert.Problem], p)
	}
	for _, parts := range faults {
		s.collectFault(out, parts)
	}
}

func (s faultSeries) collectFault(out sink, parts []query.OpenProblem) {
	first := slices.MinFunc(parts, func(a, b query.OpenProblem) int { return cmp.Compare(a.Alert.Began, b.Alert.Began) }).Alert
	lead, objects := parts[0], int64(0)
	if parts = slices.DeleteFunc(parts, func(p query.OpenProblem) bool { return p.Silenced }); len(parts) > 0 {
		// Of equals, the one that the incidents have moved to has the better diagnosis.
		lead = slices.MaxFunc(parts, func(a, b query.OpenProblem) int {
			return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Alert.Text.At, b.Alert.Text.At), cmp.Compare(a.ID, b.ID))
		})
		for _, p := range parts {
			objects += p.Objects
		}
		objects = max(objects, 1) // Incidents leave a problem just before it is summed up.
	}
	id, pod := first.Problem.String(), first.PodLabels.Map()
	labels := []string{id, lead.Cluster, first.Operator, first.OperatorNamespace, first.Controller, string(first.Type), string(first.Cause), lead.Severity.String()}
	for _, key := range s.podLabels {
		labels = append(labels, pod[key])
	}
	out.gauge(s.objects, float64(objects), labels...)
	if text := lead.Alert.Text; text.Summary != "" && objects > 0 {
		out.gauge(s.text, float64(model.Time(text.At).UTC().Unix()),
			id, lead.ID.String(), string(lead.Type), string(lead.Cause), sentence(lead.Type, text), bounded(text.Advice))
	}
}

// sentence is the problem's summary, and then what is known that the summary does not say.
func sentence(of model.IncidentType, text query.AlertText) string {
	said := bounded(text.Summary)
	add := func(label, value string) {
		if value = bounded(value); !strings.Contains(said, value) {
			said += " " + label + ": " + strings.TrimSuffix(value, ".") + "."
		}
	}
	add("Field", text.Field)
	var writers []string
	for _, writer := range text.Writers {
		writers = append(writers, format.Writer(writer))
	}
	if slices.ContainsFunc(writers, func(writer string) bool { return !strings.Contains(said, path.Base(writer)) }) {
		add("Written by", format.List(writers, 3))
	}
	if of != rules.TypeConflict { // Every conflict has the same error.
		add("Error", text.Error)
	}
	return said
}

func bounded(text string) string {
	if runes := []rune(format.Safe(text)); len(runes) > maxText {
		return string(runes[:maxText-1]) + "…"
	}
	return format.Safe(text)
}
