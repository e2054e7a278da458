package report

import (
	"bytes"
	"io"

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
)

// JSON writes the report with the same items as the server's API. No list is null.
func JSON(to io.Writer, r Report) error {
	w := newJSONWriter(to)
	w.add([]byte(`{"objects":`))
	addList(w, r.Objects, func(*model.ObjectSummary) {})
	w.add([]byte(`,"incidents":`))
	addList(w, r.Incidents, func(i *model.Incident) {
		i.Writers, i.Images = orEmpty(i.Writers), orEmpty(i.Images)
		i.Observed, i.Inferred, i.Missing = orEmpty(i.Observed), orEmpty(i.Inferred), orEmpty(i.Missing)
	})
	w.add([]byte(","))
	r.Problems, r.Sources, r.Input.Incomplete = orEmpty(r.Problems), orEmpty(r.Sources), orEmpty(r.Input.Incomplete)
	rest := struct {
		Report
		// These hide the report's lists that are already written.
		Objects   struct{}        `json:"objects,omitzero"`
		Incidents struct{}        `json:"incidents,omitzero"`
		Verdict   verdict.Verdict `json:"verdict"`
	}{Report: r, Verdict: r.Verdict()}
	w.add(bytes.TrimPrefix(w.encode(rest), []byte("{")))
	return w.close()
}

// addList writes a list one item at a time. prepare may change the copy that is written.
func addList[T any](w *jsonWriter, list []T, prepare func(*T)) {
	w.add([]byte("["))
	var item T
	for i := range list {
		if i > 0 {
			w.add([]byte(","))
		}
		item = list[i]
		prepare(&item)
		w.add(w.encode(&item))
	}
	w.add([]byte("]"))
}

// AcknowledgedJSON writes what a server made of the records that it was sent.
func AcknowledgedJSON(to io.Writer, records model.Outcomes) error {
	w := newJSONWriter(to)
	w.add(w.encode(struct {
		Acknowledged model.Outcomes `json:"acknowledged"`
	}{records}))
	return w.close()
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
