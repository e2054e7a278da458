package parse

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// The search for a target's namespace reads at most maxNamespaceSearch bytes, and tries at
// most maxMentions places where the target's name occurs.
const (
	maxNamespaceSearch = 16 << 10
	maxMentions        = 16
)

// dropInvalidTargets removes the targets whose names are not valid object names.
func (l *line) dropInvalidTargets() {
	for i, target := range l.targets {
		if bytes.IndexByte(target.Name, '\\') >= 0 {
			l.targets[i].Name = jsonscan.AppendUnescaped(nil, target.Name)
		}
	}
	l.targets = slices.DeleteFunc(l.targets, func(t conflict.Target) bool { return len(t.Name) == 0 || !isName(t.Name) })
}

// observeConflicts files one conflict under each of the line's targets, and returns the
// first of them, if any.
func (p *Parser) observeConflicts(stream *stream, seen model.Observation, parts signatureParts, detail model.Detail) *model.Object {
	l := &p.line
	lineHash := seen.Line
	for i, target := range l.targets {
		parts.action, parts.group, parts.resource, parts.kind = model.ActionConflict, target.Group, target.Resource, nil
		if parts.group == nil {
			parts.group = statedEmpty
		}
		builtin, isBuiltin := kube.BuiltinOf(model.Type{Group: part(parts.group), Resource: model.OrNull(target.Resource)})
		namespace := statedEmpty
		if isBuiltin {
			parts.kind, parts.resource = []byte(builtin.Kind), []byte(builtin.Resource)
		}
		if !builtin.ClusterScoped {
			namespace = l.namespaceOf(target, p.scratch)
		}
		if isBuiltin && !builtin.ClusterScoped && len(namespace) == 0 {
			namespace = nil // A cluster-scoped parent does not give its child's namespace.
		}
		// Two targets of the same name may share a key. They need different line hashes, or
		// the second would be dropped as a duplicate.
		seen.Line = lineHash
		if slices.ContainsFunc(l.targets[:i], func(t conflict.Target) bool { return bytes.Equal(t.Name, target.Name) }) {
			seen.Line = mix(mix(lineHash, xxhash.Sum64(target.Resource)), xxhash.Sum64(target.Group))
		}
		own := detail
		seen.Signature, seen.Detail = p.signatures.get(&parts).LineSignature, &own
		entry := p.batch.entry(namespace, target.Name)
		p.fileDetailed(entry, stream, &seen)
		p.rejected = append(p.rejected, model.Object{Type: seen.Signature.Type, Key: entry.Key})
	}
	if len(p.rejected) == 0 {
		return nil
	}
	return &p.rejected[0]
}

// namespaceOf returns the namespace that the line states for a target, else the
// reconciled object's, else nil.
func (l *line) namespaceOf(target conflict.Target, text []byte) []byte {
	if l.object.namespace != nil && l.isObject(target) {
		return l.object.namespace
	}
	if namespace := l.namespaceInFields(target); namespace != nil {
		return namespace
	}
	if namespace := namespaceInText(target, text[:min(len(text), maxNamespaceSearch)]); namespace != nil {
		return namespace
	}
	if l.object.namespace != nil {
		return l.object.namespace
	}
	if namespace := l.statedNamespace(); namespace != nil {
		return namespace
	}
	return l.mentionedNamespace()
}

// namespaceInFields looks for a reference to the target beside the reconciled object's.
func (l *line) namespaceInFields(target conflict.Target) []byte {
	states := func(ref reference) bool {
		return bytes.Equal(ref.name, target.Name) && isNamespace(ref.namespace) && !bytes.Equal(ref.namespace, l.object.namespace)
	}
	for i, field := range l.Fields {
		var ref reference
		switch {
		case field.Value[0] == '{' && len(field.Value) <= model.MaxText:
			ref = l.referenceIn(field)
		case l.roles[i] == RoleName:
			ref = reference{name: jsonscan.Bare(field.Value), namespace: l.namespaceBeside(i)}
		}
		if states(ref) {
			return ref.namespace
		}
	}
	if ref, _ := l.underPairedKeys(target.Name); states(ref) {
		return ref.namespace
	}
	return nil
}

// namespaceBeside returns the namespace in the field after, or else before, the given one.
func (l *line) namespaceBeside(field int) []byte {
	for _, at := range [...]int{field + 1, field - 1} {
		if at >= 0 && at < len(l.roles) && l.roles[at] == RoleNamespace {
			return jsonscan.Bare(l.Fields[at].Value)
		}
	}
	return nil
}

// namespaceInText finds "namespace/name", or a path that has the target's type too.
func namespaceInText(target conflict.Target, text []byte) []byte {
	needle := append([]byte("/"), target.Name...)
	from := 0
	for range maxMentions {
		at := bytes.Index(text[from:], needle)
		if at < 0 {
			return nil
		}
		at += from
		from = at + len(needle)
		if namespace := namespaceAfterDot(text[:at], text[from:]); namespace != nil {
			return namespace
		}
		if after := text[from:]; !continuesName(after) || after[0] == '/' {
			if namespace := namespaceInPath(target, text[max(0, at-maxMention):at]); namespace != nil {
				return namespace
			}
		}
		before, segment := cutLastLabel(text[:at])
		if continuesName(bytes.TrimPrefix(text[from:], []byte("/status"))) || bytes.Equal(segment, target.Resource) {
			continue
		}
		// Rule out the end of a longer path, of a host or of a kind, and also "pod/name".
		standsAlone := len(before) == 0 || bytes.IndexByte([]byte(" \t\"'([{=:,"), before[len(before)-1]) >= 0
		if standsAlone && isNamespace(segment) && !kube.IsResourceOf(string(target.Resource), string(segment)) {
			return segment
		}
	}
	return nil
}

// namespaceAfterDot reads the end of "Kind.version.group/name.namespace".
func namespaceAfterDot(before, after []byte) []byte {
	before = before[max(0, len(before)-model.MaxName):]
	kind := before[bytes.LastIndexAny(before, " \t\"'(")+1:]
	after, found := bytes.CutPrefix(after, []byte("."))
	if namespace := leadingWord(after); found && len(kind) > 0 && isUpper(kind[0]) && isNamespace(namespace) {
		return namespace
	}
	return nil
}

func continuesName(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("."))
	return len(text) > 0 && (isAlphanumeric(text[0]) || text[0] == '-' || text[0] == '_' || text[0] == '/')
}

func cutLastLabel(text []byte) (before, label []byte) {
	start := len(text)
	for start > 0 && isNamespaceByte(text[start-1]) {
		start--
	}
	return text[:start], text[start:]
}
