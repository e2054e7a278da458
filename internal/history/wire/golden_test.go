package wire

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
)

// firstBatch sets every field that version 1 has.
func firstBatch() model.Batch {
	tree := model.Type{Group: model.Stated("orchard.test"), Kind: "Tree", Resource: "trees"}
	quince := model.Key{Namespace: model.Stated("north"), Name: "quince"}
	source := model.NewSource(model.Source{Name: "a.log", Pod: "pruner-0", Namespace: "operators", Container: "manager", Image: "pruner:v1", Operator: "pruner"})
	full := model.Observation{
		Time: 100, Order: 101, Line: 102, Pass: 103, Source: source, Text: "a line",
		Signature: model.NewLineSignature(model.LineSignature{
			Action: model.ActionRejection, Operator: "pruner", Controller: "tree", Logger: "saw", Type: tree,
			KindHint: "Hedge", Phrase: "reconciling", HasPass: true, Precision: model.PrecisionSecond,
		}),
		Detail: &model.Detail{
			Echo: 104, Error: "no sap", Site: "tree.go:88",
			Rejected: &model.Object{Type: tree, Key: quince}, Parent: &model.Object{Key: model.Key{Name: "hedge"}},
			Write: &model.Write{Writer: model.Writer{User: "sam", Agent: "shears", Pod: "picker-0", Operator: "picker"}, Creates: true, Version: "7"},
			Snapshot: &model.Snapshot{
				Generation: 3, ObservedGeneration: 2, Deleting: true, Live: true,
				Conditions: []model.Condition{{Type: "Ready", Status: "False", Reason: "Dry", Message: "no rain", ObservedGeneration: 1, Changed: 105}},
				Flags:      []model.Flag{{Name: "ripe", Value: true}},
				Managers:   []model.Manager{{Name: "pruner", Status: true, Time: 106}},
				SecretRefs: []model.SecretRef{{Namespace: "south", Name: "sap"}},
				Flip:       &model.Flip{Field: "spec.height", Managers: [2]string{"pruner", "picker"}, Count: 4, First: 107, Last: 108},
			},
		},
	}
	bare := model.Observation{
		Time: 200, Order: 200, Pass: 103, Source: source, Signature: model.NewLineSignature(model.LineSignature{Action: model.ActionWrite, Joined: true}),
		Detail: &model.Detail{Write: &model.Write{Status: true}},
	}
	return model.Batch{
		Entries: []*model.Entry{{Key: quince, Observations: []model.Observation{full, bare}}},
		Sources: []*model.SourceStats{{Source: source, Reading: model.Reading{
			Lines: 9, Used: 8, Understood: 7, PassLines: 6, ControllerLines: 5, Untimed: 4, SampledSeconds: 3, LastLine: 200,
			Formats: []model.FormatLines{{Format: "klog", Lines: 2}},
		}}},
	}
}

// Each version leaves firstBatch in testdata, as that version wrote it.
func TestEveryVersionIsStillRead(t *testing.T) {
	for stored := V1; stored <= Current; stored++ {
		blob, err := os.ReadFile(fmt.Sprintf("testdata/batch-v%d.bin", stored))
		if err != nil {
			t.Fatal(err)
		}
		var got model.Batch
		got.Sources, err = new(Reader).Batch(blob, func(key model.Key) *model.Entry {
			got.Entries = append(got.Entries, &model.Entry{Key: key})
			return got.Entries[len(got.Entries)-1]
		})
		if err != nil {
			t.Fatalf("version %d: %v", stored, err)
		}
		if diff := cmp.Diff(firstBatch(), got, cmp.AllowUnexported(model.LineSignature{}, model.Source{})); diff != "" {
			t.Errorf("version %d (-written +read):\n%s", stored, diff)
		}
	}
}
