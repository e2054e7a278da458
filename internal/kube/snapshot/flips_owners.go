package snapshot

import (
	"encoding/json"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// version is one whole version of an object, which is kept only while it is compared. Its content
// is untyped because it may be of any kind.
type version struct {
	uid     string
	content map[string]any
	owners  []owner
}

// owner is one entry of managedFields.
type owner struct {
	name   string
	time   model.Time
	fields map[string]any
}

func readVersion(object []byte) *version {
	v := &version{}
	_ = json.Unmarshal(object, &v.content) // What cannot be read has no fields to flip.
	metadata, _ := v.content["metadata"].(map[string]any)
	v.uid, _ = metadata["uid"].(string)
	entries, _ := metadata["managedFields"].([]any)
	for _, entry := range entries {
		members, _ := entry.(map[string]any)
		name, _ := members["manager"].(string)
		at, _ := members["time"].(string)
		fields, _ := members["fieldsV1"].(map[string]any)
		if sanitiseText(model.MaxName, &name); name != "" {
			v.owners = append(v.owners, owner{name, timeOf(at), fields})
		}
	}
	for _, bookkeeping := range []string{"managedFields", "resourceVersion", "generation"} {
		delete(metadata, bookkeeping)
	}
	return v
}

// latest is the entry that was written last.
func (v *version) latest() (latest owner) {
	for _, o := range v.owners {
		if o.time >= latest.time {
			latest = o
		}
	}
	return latest
}

// ownerOf returns the manager that set a field. If several own it, the one whose claim is the most
// specific wins, and then the one that wrote last.
func (v *version) ownerOf(path fieldPath) (found *owner) {
	deepest := 0
	for i := range v.owners {
		o := &v.owners[i]
		if depth := o.claim(path); depth > deepest || depth == deepest && found != nil && o.time > found.time {
			found, deepest = o, depth
		}
	}
	return found
}

// claim returns how many steps of the path o's managedFields match. That is fewer than all if o
// owns a parent as a whole, and zero if o does not own the field.
func (o *owner) claim(path fieldPath) int {
	node := o.fields
	for depth, s := range path {
		if len(node) == 0 {
			return depth
		}
		if node = child(node, s); node == nil {
			return 0
		}
	}
	return len(path)
}

// child follows a step in the FieldsV1 notation: f:NAME, k:KEYS or v:VALUE.
func child(node map[string]any, s step) map[string]any {
	if s.item == nil {
		next, _ := node["f:"+s.name].(map[string]any)
		return next
	}
	for key, value := range node {
		if notation, text, _ := strings.Cut(key, ":"); (notation == "k" || notation == "v") && selects(text, s.item) {
			next, _ := value.(map[string]any)
			return next
		}
	}
	return nil
}

// selects reports whether a list's item has the given keys, or is the given string.
func selects(selector string, item any) bool {
	var wanted any
	if json.Unmarshal([]byte(selector), &wanted) != nil {
		return false
	}
	keys, keyed := wanted.(map[string]any)
	if !keyed {
		return sameScalar(wanted, item)
	}
	members, _ := item.(map[string]any)
	for name, value := range keys {
		if !sameScalar(value, members[name]) {
			return false
		}
	}
	return true
}

func sameScalar(a, b any) bool {
	switch a.(type) {
	case string, float64, bool:
		return a == b
	}
	return false
}
