package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// JSON writes the report with the same items as the server's API. No list is null.
func JSON(w io.Writer, r Report) error {
	r.Objects, r.Problems, r.Sources = orEmpty(r.Objects), orEmpty(r.Problems), orEmpty(r.Sources)
	r.Incidents = orEmpty(slices.Clone(r.Incidents))
	for i := range r.Incidents {
		incident := &r.Incidents[i]
		incident.Writers, incident.Images = orEmpty(incident.Writers), orEmpty(incident.Images)
		incident.Observed, incident.Inferred = orEmpty(incident.Observed), orEmpty(incident.Inferred)
		incident.Missing = orEmpty(incident.Missing)
	}
	r.Input.Incomplete = orEmpty(r.Input.Incomplete)
	return writeJSON(w, struct {
		Report
		Verdict verdict.Verdict `json:"verdict"`
	}{r, r.Verdict()})
}

// AcknowledgedJSON writes what a server made of the records that it was sent.
func AcknowledgedJSON(w io.Writer, records model.Outcomes) error {
	return writeJSON(w, struct {
		Acknowledged model.Outcomes `json:"acknowledged"`
	}{records})
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func writeJSON(w io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	_, err = w.Write(append(format.EscapeHidden(text), '\n'))
	return err
}
