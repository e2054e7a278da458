package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	keptFields = 8
	// minFieldChanges is how often a field must have changed to be named.
	minFieldChanges = 3
)

// fieldCounts counts how often writes changed each field.
type fieldCounts []fieldCount

type fieldCount struct {
	Path    string `cbor:"Path"`
	Changes int64  `cbor:"Changes"`
}

// add counts one write's fields. A new field replaces the one that changed least, so a
// field that changes every time stays.
func (f *fieldCounts) add(paths []string) {
	for _, path := range paths {
		at := slices.IndexFunc(*f, func(known fieldCount) bool { return known.Path == path })
		switch {
		case at >= 0:
			(*f)[at].Changes++
		case len(*f) < keptFields:
			*f = append(*f, fieldCount{path, 1})
		default:
			(*f)[slices.Index(*f, slices.MinFunc(*f, byChanges))] = fieldCount{path, 1}
		}
	}
}

// byChanges puts the shorter path last where two fields changed equally often.
func byChanges(a, b fieldCount) int {
	return cmp.Or(cmp.Compare(a.Changes, b.Changes), cmp.Compare(len(b.Path), len(a.Path)), cmp.Compare(b.Path, a.Path))
}

// changingField is the field that a watch, or else the audit log, shows changing most, or nothing.
func (c *candidate) changingField() string {
	if c.Churn != nil {
		return c.Churn.Field
	}
	if len(c.Fields) == 0 {
		return ""
	}
	if most := slices.MaxFunc(c.Fields, byChanges); most.Changes >= minFieldChanges {
		return most.Path
	}
	return ""
}

// fieldOf is the changing field of a candidate, or of one that it suppresses.
func (o *Object) fieldOf(c *candidate) string {
	field := c.changingField()
	for _, effect := range o.Candidates {
		if field == "" && o.suppressedBy(effect) == c {
			field = effect.changingField()
		}
	}
	return field
}

// needField asks for the evidence that would name the field.
func (r report) needField() {
	if !kube.IsSecret(r.Object.Type) {
		r.Need("A watch on the object (loopwatch-ingest --watch) would name the field that keeps changing.")
	}
}

// contestable returns those of a write's fields that another writer could undo, and whether
// the write's fields are all known.
func contestable(paths []string) (fields []string, known bool) {
	if len(paths) == 0 || len(paths) >= model.MaxFields {
		return nil, false
	}
	for _, path := range paths {
		if !strings.HasPrefix(path, "status.") && !kube.IsRequestField(path) {
			fields = append(fields, path)
		}
	}
	return fields, true
}

// bothFields joins the fields of two writes. Nil stands for unknown.
func bothFields(a, b []string) []string {
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	if len(a) == 0 || len(b) == 0 || len(both) > keptFields {
		return nil
	}
	return both
}

// mayOverlap is false only where two writes are known to have changed different fields.
func mayOverlap(a, b []string) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(one string) bool {
		return slices.ContainsFunc(b, func(other string) bool { return isWithin(one, other) || isWithin(other, one) })
	})
}

// isWithin takes a list as one field, since a patch may replace it whole, or go by index.
func isWithin(path, parent string) bool {
	parent, _, _ = strings.Cut(parent, "[")
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
