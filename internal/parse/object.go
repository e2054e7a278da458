package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// findObject returns the object that the line is about. It tries the most reliable ways of
// naming one first. If there is none, the reference has no name.
func (l *line) findObject() reference {
	if l.framework.object.name != nil {
		return l.framework.object
	}
	group, kind := typeIn(l.value(RoleControllerKind))
	var hint []byte
	if kind == nil {
		kind, hint = kindInLogger(l.Logger)
	}
	if stem, found := bytes.CutSuffix(l.value(RoleController), []byte("Reconciler")); found && kind == nil && hint == nil {
		hint = asKind(stem)
	}
	ref, found := l.underKeys(kind)
	if !found {
		ref, found = inLoggerPath(l.Logger)
	}
	if !found {
		ref, found = l.inMessage()
	}
	// "Reconciling Part 'cart-1'" names a child, if a key names another object.
	if !found || ref.inMessage && ref.namespace == nil && l.opening.action == model.ActionMaybeStart {
		if keyed, isKeyed := l.underBareKey(); isKeyed {
			ref, found = keyed, true
		}
	}
	if !found || isChild(&ref, kind) {
		return reference{}
	}
	if ref.namespace == nil {
		ref.namespace = l.statedNamespace()
	}
	if len(ref.namespace) == 0 && !ref.inMessage && !l.fromController() && !l.IsEvent && !l.startsListedName() {
		return reference{} // Any program may log a "name" or a "/path".
	}
	switch {
	case l.has(RoleControllerKind):
		if l.has(RoleControllerGroup) {
			group = l.value(RoleControllerGroup)
		}
		ref.kind, ref.group, ref.hint = kind, group, nil
	case ref.kind == nil && (ref.hint == nil || bytes.EqualFold(ref.hint, kind)):
		ref.kind, ref.hint = kind, hint
	}
	return ref
}

// isChild reports whether ref is of another kind than the one that its controller reconciles.
func isChild(ref *reference, reconciled []byte) bool {
	if reconciled == nil {
		return false
	}
	if ref.inMessage {
		return ref.kind != nil && !bytes.Contains(reconciled, ref.kind)
	}
	return ref.hint != nil && !bytes.EqualFold(ref.hint, reconciled) && isBuiltin(ref.hint)
}

func (l *line) underKeys(kind []byte) (reference, bool) {
	if len(l.Fields) == 0 {
		return reference{}, false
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
	return ref, found
}

// addStatedType gives ref the type under "kind" or "gvk". It does nothing in a line that has
// controller-runtime's own keys, where those fields describe a child.
func (l *line) addStatedType(ref *reference) {
	switch {
	case ref.kind != nil || l.has(RoleController) && l.has(RolePassID):
	case l.has(RoleKind):
		if ref.kind = asKind(l.value(RoleKind)); ref.kind != nil {
			ref.group = groupOf(l.value(RoleAPIVersion))
		}
	case l.has(RoleGVK):
		var stated reference
		if gvk := l.value(RoleGVK); bytes.HasPrefix(gvk, []byte("{")) {
			l.readMembers(&stated, gvk)
		} else {
			stated.group, stated.kind = typeIn(gvk)
		}
		if stated.kind != nil {
			ref.group, ref.kind = stated.group, stated.kind
		}
	}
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

// scopeByFramework marks a reference as cluster-scoped if controller-runtime wrote it without
// a namespace, which it does only for such objects.
func (l *line) scopeByFramework(ref *reference, value []byte) {
	if ref.namespace == nil && value[0] == '{' && (l.has(RoleControllerKind) || l.has(RoleController)) {
		ref.namespace = statedEmpty
	}
}

func (l *line) underRequestKeys() (reference, bool) {
	if l.has(RoleRequest) {
		field := l.Fields[l.first[RoleRequest]-1]
		if ref := l.referenceIn(field); ref.valid() && (field.Value[0] == '{' || l.fromController() || l.describesPass()) {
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

// underNameKeys reads the "name" and "namespace" keys. If there are several names, it takes
// the one beside the namespace. The others name a logger or a child.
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
	l.addStatedType(&ref)
	return ref, ref.valid()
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
		len(l.targets) > 0 || isControllerLogger(l.Logger) || bytes.Contains(l.head, []byte(reconcileStem)) ||
		l.Format.IsKlog() && l.describesPass()
}

// startsListedName reports whether the line clearly starts a pass and has a [RoleBareName]
// key.
func (l *line) startsListedName() bool {
	return l.has(RoleBareName) && l.opening.action == model.ActionStart && l.opening.form == formOpen
}

// describesPass reports whether the message opens like a pass's start, end or failure.
func (l *line) describesPass() bool {
	return l.opening.action != model.ActionStep && l.opening.action != model.ActionAchieved && l.opening.form == formOpen
}

func isControllerLogger(logger []byte) bool {
	return containsAny(logger, controllerLoggerWords)
}
