package parse

import (
	"bytes"
	"slices"
)

// findObject returns the object that the line is about, trying the surest ways to name
// one first. The reference has no name if there is none.
func (l *line) findObject() reference {
	kind, hint := asKind(l.value(RoleControllerKind)), []byte(nil)
	if kind == nil {
		kind, hint = kindInLogger(l.Logger)
	}
	ref, found := l.underKind(kind)
	if !found {
		ref, found = l.underRequestKeys()
	}
	if !found {
		ref, found = l.underNameKeys()
	}
	if !found {
		ref, found = l.underOtherKeys()
	}
	if !found {
		return reference{}
	}
	if ref.namespace == nil {
		ref.namespace = l.statedNamespace()
	}
	if len(ref.namespace) == 0 && !l.fromController() {
		return reference{} // any program may log a "name" or a "/path"
	}
	switch {
	case l.has(RoleControllerKind):
		ref.kind, ref.group, ref.hint = kind, l.value(RoleControllerGroup), nil
	case ref.kind == nil && (ref.hint == nil || bytes.EqualFold(ref.hint, kind)):
		ref.kind, ref.hint = kind, hint
	}
	return ref
}

// underKind finds `"Widget": {"name": ...}` or `"widget": "shop/cart"`.
// It comes first because an operator may log a child under a second "name".
func (l *line) underKind(kind []byte) (reference, bool) {
	if kind == nil {
		return reference{}, false
	}
	for i, field := range l.Fields {
		if len(field.Key) != len(kind) || !bytes.EqualFold(field.Key, kind) {
			continue
		}
		// A bare name is left to the framework's keys, if there are any.
		isBare := field.Value[0] == '"' && bytes.IndexByte(field.Value, '/') < 0
		if isBare && (l.roles[i] != roleNone || l.has(RoleRequest) || l.has(RoleRequestName) || l.has(RoleControllerKind)) {
			continue
		}
		if ref := l.referenceIn(field); ref.valid() {
			l.scopeByFramework(&ref, field.Value)
			return ref, true
		}
	}
	return reference{}, false
}

// scopeByFramework makes a reference cluster-scoped where controller-runtime wrote it
// with a name alone, which it does for no other object.
func (l *line) scopeByFramework(ref *reference, value []byte) {
	if ref.namespace == nil && value[0] == '{' && (l.has(RoleControllerKind) || l.has(RoleController)) {
		ref.namespace = statedEmpty
	}
}

func (l *line) underRequestKeys() (reference, bool) {
	if l.has(RoleRequest) {
		field := l.Fields[l.first[RoleRequest]-1]
		if ref := l.referenceIn(field); ref.valid() && (field.Value[0] == '{' || l.fromController()) {
			l.scopeByFramework(&ref, field.Value)
			return ref, true
		}
	}
	ref := reference{name: l.value(RoleRequestName), namespace: l.value(RoleRequestNamespace)}
	if bytes.IndexByte(ref.namespace, '/') >= 0 {
		ref.setPath(ref.namespace)
	}
	return ref, ref.valid()
}

// underNameKeys finds "name" and "namespace". Of several names, the object's is the one
// beside the namespace: the others are a logger's or a child's.
func (l *line) underNameKeys() (reference, bool) {
	if !l.has(RoleName) {
		return reference{}, false
	}
	at := l.first[RoleName] - 1
	if namespace := l.first[RoleNamespace] - 1; namespace > at+1 {
		if l.roles[namespace-1] == RoleName {
			at = namespace - 1
		} else if namespace+1 < len(l.roles) && l.roles[namespace+1] == RoleName {
			at = namespace + 1
		}
	}
	ref := reference{namespace: l.value(RoleNamespace)}
	ref.setPath(l.shortText(l.Fields[at].Value))
	// Beside controller-runtime's own keys, a plain "kind" is a child's.
	if !l.has(RoleController) || !l.has(RolePassID) {
		if ref.kind = asKind(l.value(RoleKind)); ref.kind != nil {
			ref.group = groupOf(l.value(RoleAPIVersion))
		}
	}
	return ref, ref.valid()
}

// underOtherKeys finds a reference under a key that says little, which is trusted only
// in a controller's line. The key's spelling may hint at the kind.
func (l *line) underOtherKeys() (reference, bool) {
	trusted := l.fromController()
	for _, role := range [...]Role{RoleReference, roleNone} {
		for i, field := range l.Fields {
			if l.roles[i] != role || !trusted && field.Value[0] != '{' {
				continue
			}
			ref := l.referenceIn(field)
			if role == RoleReference {
				l.scopeByFramework(&ref, field.Value)
			} else {
				ref.hint = asKind(field.Key)
			}
			if ref.valid() && (trusted || role == RoleReference) && l.isScoped(&ref, role, field.Value) {
				return ref, true
			}
		}
	}
	return l.underDottedKeys(nil)
}

// isScoped tells a reference from the other things that have a slash or a name.
func (l *line) isScoped(ref *reference, role Role, value []byte) bool {
	switch {
	case ref.namespace == nil:
		return false
	case role == RoleReference && value[0] == '{':
		return true
	case len(ref.namespace) == 0:
		return role == RoleReference || l.ownerNamed(ref.key)
	default:
		return isNamespace(ref.namespace) && !isAPIVersion(ref.name) && !isMediaType(ref.namespace)
	}
}

func isMediaType(text []byte) bool { return string(text) == "application" || string(text) == "text" }

// maxDottedKeys bounds the pairs tried in one line.
const maxDottedKeys = 8

// underDottedKeys finds "Widget.Name" with "Widget.Namespace", for the given name or any.
func (l *line) underDottedKeys(name []byte) (reference, bool) {
	tried := 0
	for _, field := range l.Fields {
		kind, found := bytes.CutSuffix(field.Key, []byte(".Name"))
		if !found || asKind(kind) == nil {
			continue
		}
		if tried++; tried > maxDottedKeys {
			break
		}
		ref := reference{name: l.shortText(field.Value), hint: kind, key: kind}
		for _, other := range l.Fields {
			if suffix, found := bytes.CutPrefix(other.Key, kind); found && string(suffix) == ".Namespace" {
				ref.namespace = l.shortText(other.Value)
				break
			}
		}
		if ref.namespace != nil && ref.valid() && (name == nil || bytes.Equal(name, ref.name)) {
			return ref, true
		}
	}
	return reference{}, false
}

// statedNamespace returns a namespace that stands under a key of its own, or nil.
func (l *line) statedNamespace() []byte {
	for _, role := range [...]Role{RoleRequestNamespace, RoleNamespace} {
		if namespace := l.value(role); namespace != nil && isName(namespace) {
			return namespace
		}
	}
	return nil
}

// fromController reports whether anything in the line shows that a controller wrote it.
func (l *line) fromController() bool {
	return l.has(RoleController) || l.has(RoleControllerKind) || l.has(RolePassID) || l.has(RoleRequestName) ||
		len(l.targets) > 0 || isControllerLogger(l.Logger) || bytes.Contains(l.head, []byte("reconcil"))
}

var controllerWords = [][]byte{[]byte("ontroller"), []byte("econcil"), []byte("perator")}

func isControllerLogger(logger []byte) bool {
	return slices.ContainsFunc(controllerWords, func(word []byte) bool { return bytes.Contains(logger, word) })
}
