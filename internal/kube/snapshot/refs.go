package snapshot

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// maxRefDepth is how deep in a spec a reference is looked for.
const maxRefDepth = 4

// secretRefs finds the Secrets that a spec refers to, for when an error does not say which Secret
// is missing. It reads only fields that can hold nothing but a name, because a plain string under
// "secret" or "password" may be the secret itself.
func secretRefs(spec json.RawMessage) (refs []model.SecretRef) {
	var walk func(key string, value []byte, depth int)
	add := func(ref model.SecretRef) {
		if ref.Name != "" && len(refs) < maxRefs && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	walk = func(key string, value []byte, depth int) {
		key = strings.ToLower(key)
		var ref struct{ Name, Namespace, Key string }
		switch {
		case len(value) == 0:
		case value[0] == '"' && (strings.HasSuffix(key, "secretname") || strings.HasSuffix(key, "secretref")):
			add(model.SecretRef{Name: string(jsonscan.Bare(value))})
		case value[0] != '{' || depth > maxRefDepth:
		case decodeLeniently(value, &ref) == nil && ref.Name != "" &&
			(strings.Contains(key, "secret") || ref.Key != "" && depth > 0 && !strings.Contains(key, "config")):
			add(model.SecretRef{Namespace: ref.Namespace, Name: ref.Name})
		default:
			for members := jsonscan.Object(value); members.Next(); {
				walk(string(members.Key), members.Value, depth+1)
			}
		}
	}
	walk("", spec, 0)
	return refs
}
