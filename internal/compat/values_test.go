package compat

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestStoredNumbersKeepTheirMeaning(t *testing.T) {
	expectNumbers(t, model.ActionStep, model.ActionStart, model.ActionMaybeStart, model.ActionEnd, model.ActionSuccess,
		model.ActionAchieved, model.ActionFailure, model.ActionError, model.ActionTerminal, model.ActionPanic,
		model.ActionConflict, model.ActionWrite, model.ActionRejection, model.ActionSnapshot, model.ActionDeleted)
	expectNumbers(t, model.PrecisionFraction, model.PrecisionSecond, model.PrecisionNone)
	expectNumbers(t, model.SeverityNone, model.SeverityInfo, model.SeverityWarning, model.SeverityCritical)
}

// expectNumbers checks that the values count up from zero.
func expectNumbers[T ~uint8 | ~int16](t *testing.T, values ...T) {
	t.Helper()
	for want, value := range values {
		if int(value) != want {
			t.Errorf("%T %v is %d, and was stored as %d", value, value, value, want)
		}
	}
}

func TestStoredIDsKeepTheirValues(t *testing.T) {
	var (
		quince   = model.Key{Namespace: model.Stated("north"), Name: "quince"}
		workload = model.Workload{Namespace: "operators", Name: "pruner"}
		line     = model.LineSignature{
			Action: model.ActionFailure, Operator: "pruner", Controller: "tree", Logger: "saw",
			Type:     model.Type{Group: model.Stated("orchard.test"), Kind: "Tree", Resource: "trees"},
			KindHint: "Hedge", Phrase: "reconciler error", HasPass: true, Precision: model.PrecisionSecond, Joined: true,
		}
		image   = detect.ImageCount{Runner: model.Runner{Workload: workload, Controller: "tree"}, ImageRun: model.ImageRun{Image: "pruner:v1"}}
		finding = rules.Finding{Incident: model.Incident{
			Object: model.Object{Cluster: "orchard"}, Operator: "pruner", Controller: "tree", Type: rules.TypeConflict, Cause: rules.CauseUnknown,
		}}
		problems detect.ProblemSlots
	)
	problemAt := func(site model.OrNull) model.ID {
		finding.Site = site
		return problems.Assign(&finding).ID
	}
	for _, id := range []struct {
		name string
		got  model.ID
		want string
	}{
		{"any parts", model.NewID("a", "", "b"), "76714f4c4c6bacf0"},
		{"a pod's log", model.NewSource(model.Source{Namespace: "operators", Pod: "pruner-0", Container: "manager", Image: "pruner:v1"}).ID(), "071608419c34b303"},
		{"a log with no pod", model.NewSource(model.Source{Name: "pruner.log", Container: "manager"}).ID(), "4ac437b8265436d4"},
		{"a line's signature", model.NewLineSignature(line).ID(), "02be14201748f3aa"},
		{"a key's history", history.ID("orchard", quince), "5734871056922a6a"},
		{"a cluster-scoped key's history", history.ID("orchard", model.Key{Namespace: model.Stated(""), Name: "quince"}), "5c2bd9562bf157c3"},
		{"the history of a name with no namespace", history.ID("orchard", model.Key{Name: "quince"}), "595f335e9c3c6eab"},
		{"a workload's source", coverage.ID("orchard", workload), "54318e3923f039cc"},
		{"a controller's image", image.ID(), "6b18ade29fe368d9"},
		{"the problem at the first site", problemAt("tree.go:1"), "57cbab4660193d2f"},
		{"the problem at another site", problemAt("tree.go:2"), "197be3ff24f79ce5"},
	} {
		if got := id.got.String(); got != id.want {
			t.Errorf("the id of %s is %s, and was stored as %s", id.name, got, id.want)
		}
	}
}
