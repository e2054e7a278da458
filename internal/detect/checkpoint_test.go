package detect

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
)

// Each release leaves a checkpoint in testdata with every field set. Decoding drops a key
// that the program no longer knows, so a renamed one is missing when it is written again.
func TestEveryReleasedCheckpointKeyIsKept(t *testing.T) {
	files, err := filepath.Glob("testdata/checkpoint-*.cbor")
	if err != nil || len(files) == 0 {
		t.Fatalf("no checkpoints in testdata: %v", err)
	}
	for _, file := range files {
		stored, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var state checkpoint
		decode(t, stored, &state)
		rewritten, err := cbor.Marshal(state)
		if err != nil {
			t.Fatal(err)
		}
		var want, got any
		decode(t, stored, &want)
		decode(t, rewritten, &got)
		if diff := cmp.Diff(want, withoutNewKeys(want, got)); diff != "" {
			t.Errorf("%s (-stored +rewritten):\n%s", file, diff)
		}
	}
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := cbor.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

// withoutNewKeys removes from current the keys that were added after stored was written.
func withoutNewKeys(stored, current any) any {
	switch current := current.(type) {
	case map[any]any:
		stored, _ := stored.(map[any]any)
		for key, value := range current {
			if was, found := stored[key]; found {
				withoutNewKeys(was, value)
			} else {
				delete(current, key)
			}
		}
	case []any:
		stored, _ := stored.([]any)
		for i := range min(len(stored), len(current)) {
			withoutNewKeys(stored[i], current[i])
		}
	}
	return current
}

func TestEveryStoredFieldHasAnExplicitKey(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(stored reflect.Type) {
		for stored.Kind() == reflect.Pointer || stored.Kind() == reflect.Slice || stored.Kind() == reflect.Map {
			stored = stored.Elem()
		}
		if stored.Kind() != reflect.Struct || seen[stored] {
			return
		}
		seen[stored] = true
		_, byPosition := stored.FieldByName("_")
		keys := map[string]bool{}
		for _, field := range reflect.VisibleFields(stored) {
			key, _, _ := strings.Cut(field.Tag.Get("cbor"), ",")
			if field.Anonymous || field.Name == "_" || key == "-" {
				continue
			}
			if !field.IsExported() {
				t.Errorf(`%s.%s is lost in a checkpoint: export it, or tag it cbor:"-" if it is set again after decoding`, stored, field.Name)
				continue
			}
			if !byPosition && (key == "" || keys[key]) {
				t.Errorf("%s.%s needs a cbor key of its own", stored, field.Name)
			}
			keys[key] = true
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[checkpoint]())
}
