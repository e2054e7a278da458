package rules

import (
	"cmp"
	"slices"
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
