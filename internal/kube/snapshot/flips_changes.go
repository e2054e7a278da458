package snapshot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Changed returns the paths at which an object differs from its previous version. Unlike
// [Tracker.Observe] it needs no managedFields, which an audit log may leave out. It returns nil
// if a field was removed, since only a hash of that path is left.
func (t *Tracker) Changed(r Record, object []byte) []string {
	if kube.IsSecret(r.Type) {
		return nil
	}
	h, v := t.take(r), readVersion(object)
	var paths []string
	leaves, removed := make([]leaf, 0, len(h.leaves)), len(h.leaves)
	v.walk(func(path fieldPath, l leaf) {
		leaves = append(leaves, l)
		at, known := findLeaf(h.leaves, l.path)
		if known {
			removed--
		}
		if h.leaves != nil && h.uid == v.uid && (!known || h.leaves[at] != l) {
			paths = append(paths, path.String())
		}
	})
	slices.SortFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.path, b.path) })
	h.uid, h.leaves = v.uid, leaves
	if t.keep(h); removed > 0 {
		return nil
	}
	return SanitisePaths(paths)
}

// Patched returns the paths that a JSON patch or a merge patch sets. It returns nil for a patch
// that sets too many to tell, as a server-side apply of the whole object does.
func Patched(patch []byte) (paths []string) {
	var operations []struct{ Op, Path string }
	if json.Unmarshal(patch, &operations) == nil {
		for _, operation := range operations {
			if operation.Op != "test" {
				paths = append(paths, strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(operation.Path, "/")))
			}
		}
	} else if v := readVersion(patch); v.content != nil {
		v.walk(func(path fieldPath, _ leaf) { paths = append(paths, path.String()) })
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		// These say which object is meant, or how to merge, and change nothing.
		return slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.resourceVersion"}, path) ||
			strings.Contains(path, "$") || strings.HasSuffix(path, "].name") || strings.HasSuffix(path, "].type")
	})
	if len(paths) > model.MaxFields {
		return nil
	}
	return SanitisePaths(paths)
}

// SanitisePaths keeps the shortest few paths, masked and cut so that they are safe to store.
func SanitisePaths(paths []string) []string {
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	paths = first(paths, model.MaxFields)
	for i := range paths {
		sanitiseText(model.MaxName, &paths[i])
	}
	if len(paths) == 0 {
		return nil
	}
	return paths
}
