package history

import (
	"reflect"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestAnObjectsDigestKeepsItsValue(t *testing.T) {
	object := model.ObjectSummary{
		Object:   model.Object{Type: model.Type{Group: model.Stated("orchard.test"), Kind: "Tree", Resource: "trees"}},
		Counts:   model.Counts{Reconciles: 1, Conflicts: 2, Failures: 3, Writes: 4},
		Operator: "pruner", Controller: "tree", FirstSeen: 5, LastSeen: 6, ClusterFacts: &model.ClusterFacts{Exists: 7},
	}
	if got := objectDigest(object); got != 0xd3e7117168368ad9 {
		t.Errorf("the digest is %#x", got)
	}
}

func TestAnIncidentsDigestCoversAllOfItsJSON(t *testing.T) {
	var incident model.Incident
	seen := map[uint64]bool{}
	var change func(path string, value reflect.Value)
	change = func(path string, value reflect.Value) {
		switch value.Kind() {
		case reflect.Struct:
			for field, inner := range value.Fields() {
				change(path+"."+field.Name, inner)
			}
			return
		case reflect.Pointer:
			value.Set(reflect.New(value.Type().Elem()))
			change(path, value.Elem())
			return
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			change(path, value.Index(0))
			return
		case reflect.Bool:
			value.SetBool(true)
		default:
			value.Set(reflect.ValueOf(1).Convert(value.Type()))
		}
		digest, err := incidentDigest(&incident)
		if err != nil || seen[digest] {
			t.Errorf("%s does not change the digest: %v", path, err)
		}
		seen[digest] = true
	}
	change("Incident", reflect.ValueOf(&incident).Elem())
}

func TestTwoHistoriesThatWereStoredWithOneIDArePartedAgain(t *testing.T) {
	g := &nameGroup{}
	for object := range model.ID(2) {
		finding := rules.Finding{Incident: model.Incident{Type: rules.TypeConflict, ObjectID: object + 1}}
		g.keys = append(g.keys, &evaluation{History: &History{}, result: detect.Result{Findings: []rules.Finding{finding}}})
	}
	shared := g.keys[1].result.Findings[0].FirstID()
	for _, w := range g.keys {
		stored := w.result.Findings[0].Incident
		stored.ID = shared
		digest, err := incidentDigest(&stored)
		if err != nil {
			t.Fatal(err)
		}
		w.incidents = []publishedIncident{{id: shared, object: stored.ObjectID, kind: stored.Type, digest: digest}}
	}
	e := &Evaluator{}
	if err := e.publishIncidents(g); err != nil {
		t.Fatal(err)
	}
	if written := e.Changes.Incidents; len(written) != 2 || written[0].ID == shared || written[1].ID != shared || len(e.Changes.Withdrawn) > 0 {
		t.Errorf("got %+v", e.Changes)
	}
}
