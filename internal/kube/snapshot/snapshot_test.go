package snapshot_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

const loomHead = `{"apiVersion":"wool.test/v1","kind":"Loom","metadata":{"name":"a","namespace":"mill","generation":2},`

func reductions() map[string]string {
	return map[string]string{
		loomHead + `"status":{"observedGeneration":1,"idle":true,"note":"PRIVATE"}}`:                      "Loom mill/a: generation=2 observedGeneration=1 idle=true",
		loomHead + `"status":"PRIVATE"}`:                                                                  "Loom mill/a:",
		loomHead + `"status":{"observedGeneration":"x","conditions":[{"type":"Ready","status":true},7]}}`: "Loom mill/a: Ready=True",
		loomHead + `"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2025-01-02T00:00:00Z"},` +
			`{"type":"Ready","status":"False","lastTransitionTime":"2025-01-01T00:00:00Z"}]}}`: "Loom mill/a: Ready=True",
		`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a","namespace":"mill","managedFields":[{"manager":"PRIVATE"}]},"data":{"a":"PRIVATE"}}`: "Secret mill/a:",
	}
}

func TestReduce(t *testing.T) {
	for object, want := range reductions() {
		record, err := snapshot.Reduce([]byte(object))
		if err != nil || record.Describe() != want || strings.Contains(string(record.Line()), "PRIVATE") {
			t.Errorf("%s: got %q in %s, %v", object, record.Describe(), record.Line(), err)
		}
	}
	for _, object := range []string{`{"kind":"Loom"}`, `{"metadata":{"name":"a"}}`, loomHead} {
		if _, err := snapshot.Reduce([]byte(object)); err == nil {
			t.Errorf("%s was taken for an object", object)
		}
	}
}

func TestOnlyTheNamesOfSecretsAreTakenFromASpec(t *testing.T) {
	record, err := snapshot.Reduce([]byte(loomHead + `"spec":{"secret":"PRIVATE","tls":{"secretName":"cert"},` +
		`"password":{"name":"db","key":"pw","namespace":"vault"},"configMap":{"name":"c","key":"k"}},"status":{"conditions":[{"type":"Ready"}]}}`))
	if want := []model.SecretRef{{Name: "cert"}, {Namespace: "vault", Name: "db"}}; err != nil || !reflect.DeepEqual(record.Snapshot.SecretRefs, want) {
		t.Errorf("got %v, %v", record.Snapshot.SecretRefs, err)
	}
}

func FuzzLineRestoresTheRecord(f *testing.F) {
	for object := range reductions() {
		f.Add([]byte(object))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		record, err := snapshot.Reduce(object)
		if err != nil {
			return
		}
		if again, err := snapshot.ReadLine(record.Line()); err != nil || string(again.Line()) != string(record.Line()) {
			t.Fatalf("%s came back as %s, %v", record.Line(), again.Line(), err)
		}
	})
}
