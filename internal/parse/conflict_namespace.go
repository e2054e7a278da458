package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// namespaceInPath reads the path before a target's name, if that has the target's type and a
// namespace: ".../widgets/shop", "Widget/shop", ".../namespaces/shop/widgets" or "shop/widgets".
func namespaceInPath(target conflict.Target, path []byte) []byte {
	path, last := cutLastSegment(path)
	path, found := bytes.CutSuffix(path, []byte("/"))
	if !found {
		return nil
	}
	path, previous := cutLastSegment(path)
	switch {
	case namesType(target, previous) && isNamespace(last) && !isAPIVersion(last) && !bytes.HasSuffix(path, []byte("/namespaces/")):
		return last
	case !namesType(target, last) || !isNamespace(previous):
		return nil
	case bytes.HasSuffix(path, []byte("namespaces/")):
		return previous
	case !bytes.HasSuffix(path, []byte("/")) && !isAPIVersion(previous) && !bytes.Equal(previous, target.Group) && string(previous) != "core":
		return previous
	}
	return nil
}

// namesType reports whether a segment is the target's resource or kind, with or without its group.
func namesType(target conflict.Target, segment []byte) bool {
	name, _, _ := bytes.Cut(segment, []byte("."))
	return len(name) > 0 && (bytes.EqualFold(name, target.Resource) || kube.IsResourceOf(string(target.Resource), string(name)))
}

func cutLastSegment(path []byte) (before, segment []byte) {
	start := len(path)
	for start > 0 && (isAlphanumeric(path[start-1]) || path[start-1] == '-' || path[start-1] == '.') {
		start--
	}
	return path[:start], path[start:]
}
