package report

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func FuzzJSONIsAsIfEncodedAtOnce(f *testing.F) {
	for _, text := range []string{"", `a"b`, `ends with \`, "\x7f", "\x00\r", `\"{[,:]}\\"`, "\x1b\u0085\u202e\U000e0041\xff<é>\n", strings.Repeat(`x\"`, flushSize/8)} {
		f.Add(text, uint8(3))
	}
	f.Add("", uint8(0))
	f.Fuzz(func(t *testing.T, text string, items uint8) {
		r := Report{
			Findings: model.Findings{Objects: []model.ObjectSummary{}, Incidents: []model.Incident{}, Problems: []model.Problem{}},
			Sources:  []coverage.Source{}, Input: Input{Incomplete: []string{text}},
		}
		for range items {
			r.Objects = append(r.Objects, model.ObjectSummary{Operator: model.OrNull(text), ClusterFacts: &model.ClusterFacts{}})
			r.Incidents = append(r.Incidents, model.Incident{
				Summary: text, PerMinute: new(-1e-9), Evidence: []model.Evidence{{Text: text}},
				Writers: []string{text, text}, Images: []string{}, Observed: []string{}, Inferred: []string{}, Missing: []string{},
			})
			r.Ignored = append(r.Ignored, model.Ignored{Rule: text})
		}
		want, err := json.MarshalIndent(struct {
			Report
			Verdict verdict.Verdict `json:"verdict"`
		}{r, r.Verdict()}, "", "  ")
		var got strings.Builder
		if err = errors.Join(err, JSON(&got, r)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(format.EscapeHidden(want))+"\n", got.String()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestJSONReportsWhatItCannotEncode(t *testing.T) {
	r := Report{Findings: model.Findings{Incidents: []model.Incident{{PerMinute: new(math.NaN())}}}}
	if err := JSON(new(strings.Builder), r); err == nil {
		t.Error("no error")
	}
}
