package snapshot

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Bounds on the part of an object in which flips are looked for.
const (
	maxLeaves = 4096
	maxDepth  = 16
)

// leaf is a field that is compared as a whole, as the hashes of its path and its value.
type leaf struct{ path, value uint64 }

func findLeaf(leaves []leaf, path uint64) (int, bool) {
	return slices.BinarySearchFunc(leaves, path, func(l leaf, path uint64) int { return cmp.Compare(l.path, path) })
}

// step is one element of a field's path: a member of an object, or an item of a list.
type step struct {
	name string
	// item is the content of a list's item, and nil for a member.
	item any
}

type fieldPath []step

// String gives a path such as spec.containers[web].image.
func (p fieldPath) String() string {
	var text strings.Builder
	for _, s := range p {
		if s.item != nil {
			text.WriteString("[" + s.name + "]")
		} else {
			text.WriteString("." + s.name)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// leaves returns the version's leaves, sorted by the hash of their path.
func (v *version) leaves() []leaf {
	var leaves []leaf
	v.walk(func(_ fieldPath, l leaf) { leaves = append(leaves, l) })
	slices.SortFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.path, b.path) })
	return slices.Clone(leaves)
}

// walk visits the leaves in a fixed order. The path is valid only during the call.
func (v *version) walk(visit func(fieldPath, leaf)) {
	left := maxLeaves
	var descend func(path fieldPath, value any)
	descend = func(path fieldPath, value any) {
		if left == 0 {
			return
		}
		if members, ok := value.(map[string]any); ok && len(path) < maxDepth {
			for _, name := range slices.Sorted(maps.Keys(members)) {
				descend(append(path, step{name: name}), members[name])
			}
		} else if items, ok := namedItems(path, value); ok {
			for _, item := range items {
				descend(append(path, item), item.item)
			}
		} else {
			left--
			text, _ := json.Marshal(value) // It was decoded from JSON.
			visit(path, leaf{xxhash.Sum64String(path.String()), xxhash.Sum64(text)})
		}
	}
	descend(make(fieldPath, 0, maxDepth), v.content)
}

// namedItems splits a list whose items have names, so that managers which each write their own
// item do not seem to compete. Any other list is compared as one value.
func namedItems(path fieldPath, value any) ([]step, bool) {
	items, isList := value.([]any)
	if !isList || len(path) >= maxDepth {
		return nil, false
	}
	finalizers := len(path) == 2 && path[0].name == "metadata" && path[1].name == "finalizers"
	steps, taken := make([]step, len(items)), make(map[string]bool)
	for i, item := range items {
		members, _ := item.(map[string]any)
		name, _ := members["name"].(string)
		if finalizers {
			name, _ = item.(string)
		} else if name == "" {
			name, _ = members["type"].(string)
		}
		if name == "" || taken[name] {
			return nil, false
		}
		steps[i], taken[name] = step{name, item}, true
	}
	return steps, true
}
