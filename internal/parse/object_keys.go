package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/logline"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// maxKeyTrials bounds how many of a line's keys are tried as the object's, which keeps the
// cost of a line linear.
const maxKeyTrials = 8

// underOtherKeys finds a reference under a generic or unknown key. Most such keys are trusted
// only in a controller's line. The key's spelling may hint at the kind.
func (l *line) underOtherKeys() (reference, bool) {
	trusted := l.fromController() || l.describesPass() || l.IsEvent || l.Format.IsKlog() && l.retries && l.reportsTrouble()
	for _, role := range [...]Role{RoleReference, RoleBareName, roleNone} {
		var best reference
		bestRank := 0
		for i, field := range l.Fields {
			if l.roles[i] != role || !trusted && field.Value[0] != '{' && !l.Format.IsKlog() {
				continue
			}
			ref := l.referenceIn(field)
			if !ref.valid() {
				continue
			}
			if prefix, found := cutKeySuffix(field.Key, "name"); found {
				ref.key = prefix
			}
			accepted := trusted || role == RoleReference && field.Value[0] == '{'
			if role == RoleReference {
				l.scopeByFramework(&ref, field.Value)
				l.addStatedType(&ref)
			} else if ref.hint = asKind(ref.key); ref.hint == nil && ref.namespace != nil {
				ref.hint = asKind(l.wordInMessage(field.Key))
				accepted = accepted || ref.hint != nil && l.Format.IsKlog()
			}
			if accepted && l.isScoped(&ref, role, field.Value) {
				if rank := l.rankOfKey(ref.key); rank > bestRank {
					best, bestRank = ref, rank
				}
			}
		}
		if bestRank > 0 {
			return best, true
		}
	}
	return l.underPairedKeys(nil)
}

// rankOfKey scores how likely a key is to hold the reconciled object, and not one of its
// owners or children. Higher is likelier.
func (l *line) rankOfKey(key []byte) int {
	switch {
	case l.controllerNamedFor(key):
		return 3
	case l.wordInMessage(key) != nil && !isBuiltin(key):
		return 2
	}
	return 1
}

// isScoped reports whether ref has a plausible namespace, or a reason to have none. That rules
// out other values that have a slash or a name.
func (l *line) isScoped(ref *reference, role Role, value []byte) bool {
	switch {
	case ref.namespace == nil:
		// A work queue's key for a cluster-scoped object is its name alone.
		return role == RoleReference && (l.IsEvent || l.describesPass() && l.fromController() && isObjectName(ref.name))
	case role == RoleReference && value[0] == '{':
		return true
	case len(ref.namespace) == 0:
		return role == RoleReference || l.controllerNamedFor(ref.key)
	default:
		return isNamespacedName(ref)
	}
}

// underPairedKeys finds "Widget.Name" with "Widget.Namespace", or "widget-name" with
// "widget-ns". If name is not nil, only a pair with that name counts.
func (l *line) underPairedKeys(name []byte) (reference, bool) {
	tried := 0
	for _, field := range l.Fields {
		prefix, found := cutKeySuffix(field.Key, "name")
		if !found || field.Value[0] != '"' {
			continue
		}
		if tried++; tried > maxKeyTrials {
			break
		}
		ref := reference{name: l.shortText(field.Value), hint: asKind(prefix), key: prefix}
		ref.ofKubernetes = isMemberKey(field.Key) && !isBuiltin(prefix) || string(prefix) == "resource" || string(prefix) == "cr"
		if ref.hint == nil && name == nil && (isUnrelatedPrefix(prefix) || !l.fromController() && !l.describesPass() && !l.standsAlone(&ref)) {
			continue
		}
		if ref.namespace = l.pairedValue(prefix, "namespace"); ref.namespace == nil {
			ref.namespace = l.pairedValue(prefix, "ns")
		}
		if ref.namespace != nil && ref.valid() && (name == nil || bytes.Equal(name, ref.name)) {
			ref.kind = asKind(l.pairedValue(prefix, "kind"))
			return ref, true
		}
	}
	return reference{}, false
}

// isMemberKey reports whether a key is spelled like the Go expression "widget.Name".
func isMemberKey(key []byte) bool { return bytes.HasSuffix(key, []byte(".Name")) }

// standsAlone reports whether a name's key is enough to trust it, in a line that shows no
// controller. Pollers and other background work log such lines.
func (l *line) standsAlone(ref *reference) bool {
	return ref.ofKubernetes || isGenericKey(ref.key) || l.Failed && !isBuiltin(ref.key) && bytes.IndexByte(ref.key, '.') < 0
}

func (l *line) pairedValue(prefix []byte, suffix string) []byte {
	for _, field := range l.Fields {
		if other, found := cutKeySuffix(field.Key, suffix); found && bytes.Equal(other, prefix) && field.Value[0] == '"' {
			return l.shortText(field.Value)
		}
	}
	return nil
}

// cutKeySuffix returns the "widget" in "widget.name", "widget_name" or "widgetName".
func cutKeySuffix(key []byte, suffix string) (prefix []byte, found bool) {
	at := len(key) - len(suffix)
	if at < 1 || key[at]|0x20 != suffix[0] || string(key[at+1:]) != suffix[1:] || !isUpper(key[at]) && isAlphanumeric(key[at-1]) {
		return nil, false
	}
	return bytes.TrimRight(key[:at], "._- "), true
}

// underBareKey finds a name under a key that is named for its kind, as in "rollout=cart". It
// prefers a [RoleBareName] key, then a key that the message or the controller's name repeats,
// and then the only value that could be a name.
func (l *line) underBareKey() (reference, bool) {
	inPass := l.fromController() || l.describesPass()
	scoped := l.statedNamespace() != nil
	if !inPass && (!scoped || !l.has(RoleBareName) && !l.Failed) {
		return reference{}, false
	}
	if l.has(RoleBareName) {
		return l.bareReference(l.Fields[l.first[RoleBareName]-1])
	}
	var only, related reference
	candidates := 0
	for i, field := range l.Fields {
		if l.roles[i] != roleNone && l.roles[i] != RoleReference || candidates > maxKeyTrials {
			continue
		}
		ref, found := l.bareReference(field)
		if !found || isUnrelatedPrefix(ref.key) || !inPass && !isMemberKey(field.Key) {
			continue
		}
		_, endsInName := cutKeySuffix(field.Key, "name")
		inText := l.describesPass() && l.wordInMessage(ref.key) != nil && !isBuiltin(ref.key)
		if l.controllerNamedFor(ref.key) || inText || scoped && endsInName && !isBuiltin(ref.key) {
			return ref, true
		}
		if related.name == nil && !mask.IsCredential(ref.key) && l.sharesWordWithController(ref.key) {
			related = ref
		}
		only, candidates = ref, candidates+1
	}
	if related.name == nil && candidates == 1 && l.Failed && l.has(RoleController) && !mask.IsCredential(only.key) && l.isKindInMessage(only.key) {
		related = only
	}
	// controller-runtime names the object itself, so in its lines any other key is something else.
	if related.name != nil && !l.has(RoleControllerKind) && !l.hasPass() {
		return related, true
	}
	return only, candidates == 1 && scoped && !mask.IsCredential(only.key) && (l.describesPass() || len(l.targets) > 0)
}

func (l *line) bareReference(field logline.Field) (reference, bool) {
	if field.Value[0] != '"' {
		return reference{}, false
	}
	ref := reference{key: field.Key, bareKey: true}
	if prefix, found := cutKeySuffix(field.Key, "name"); found {
		ref.key, ref.bareKey = prefix, false
	}
	if isGenericKey(ref.key) {
		ref.bareKey = false
	} else {
		ref.hint = asKind(ref.key)
	}
	ref.setPath(l.shortText(field.Value))
	if l.addStatedType(&ref); ref.kind == nil && isGenericKey(ref.key) {
		ref.kind = asKind(l.pairedValue(ref.key, "kind"))
	}
	return ref, ref.valid() && isObjectName(ref.name) && !isDigit(ref.name[0]) && logline.LiteralOf(ref.name) != logline.Boolean
}

// wordInMessage returns the message's own spelling of word, or nil.
func (l *line) wordInMessage(word []byte) []byte {
	for message := l.Message[:len(l.head)]; len(message) > 0; {
		var token []byte
		token, message, _ = bytes.Cut(message, []byte(" "))
		if token = leadingWord(token); len(token) == len(word) && bytes.EqualFold(token, word) {
			return token
		}
	}
	return nil
}
