package parse

import (
	"bytes"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// reference is an object as one line names it. A nil slice means that the line does not state
// that part. An empty namespace or group means that it is stated to be empty.
type reference struct {
	namespace, name []byte
	group, kind     []byte
	// hint is a kind that the line only suggests.
	hint []byte
	// key is the field that held the reference, which is often named for the kind.
	key []byte
	// bareKey is true for a name without a namespace, under a key that is named for its kind.
	bareKey bool
	// inMessage is true if the reference was found in the message, and not in a field.
	inMessage bool
	// ofKubernetes is true if only a Kubernetes program names an object in this way.
	ofKubernetes bool
	// deleted is true if the line names the object only to say that it has been deleted.
	deleted bool
}

// statedEmpty is the namespace of a cluster-scoped object, and the core group.
var statedEmpty = []byte{}

func (r *reference) valid() bool {
	return len(r.name) > 0 && isName(r.name) && isName(r.namespace)
}

// isName reports whether text may be a name. It is looser than Kubernetes, because pasted logs
// have names such as "<redacted>".
func isName(text []byte) bool {
	var all byte
	for _, c := range text {
		if c <= ' ' || c == '/' || c == '"' || c == '\\' || c == 0x7f {
			return false
		}
		all |= c
	}
	return len(text) <= model.MaxName && (all < utf8.RuneSelf || utf8.Valid(text))
}

// referenceIn reads a field that holds "namespace/name", a bare name, or an object.
func (l *line) referenceIn(field logline.Field) reference {
	ref := reference{key: field.Key}
	switch field.Value[0] {
	case '"':
		ref.setText(l.shortText(field.Value))
	case '{':
		l.readMembers(&ref, field.Value)
	}
	return ref
}

// setText reads a reference that is written as one string: a struct, an API path or
// "namespace/name".
func (r *reference) setText(text []byte) {
	switch {
	case len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}':
		r.setStruct(text[1 : len(text)-1])
	case bytes.HasPrefix(text, []byte("/api")) && bytes.Contains(text, []byte("/namespaces/")):
		_, text, _ = bytes.Cut(text, []byte("/namespaces/"))
		r.namespace, text, _ = bytes.Cut(text, []byte("/"))
		_, r.name, _ = bytes.Cut(text, []byte("/"))
	default:
		r.setPath(text)
		if namespace, kind, found := bytes.Cut(r.namespace, []byte(":")); found && len(kind) > 0 {
			r.namespace, r.key = namespace, kind // "shop:widget/cart"
		} else if kind := asKind(r.namespace); kind != nil && !bytes.Equal(kind, bytes.ToUpper(kind)) {
			r.namespace, r.hint = nil, kind // "Widget/cart"
		}
	}
}

// setStruct reads the inside of "{cart shop}" or "{Namespace:shop Name:cart}".
func (r *reference) setStruct(text []byte) {
	r.name, r.namespace, _ = bytes.Cut(text, []byte(" "))
	for _, member := range [...][]byte{r.name, r.namespace} {
		switch key, value, _ := bytes.Cut(member, []byte(":")); string(key) {
		case "Name":
			r.name = value
		case "Namespace":
			r.namespace = value
		}
	}
}

func (r *reference) setPath(path []byte) {
	if r.setTyped(path) {
		return
	}
	if slash := bytes.IndexByte(path, '/'); slash >= 0 {
		r.namespace, r.name = path[:slash], path[slash+1:]
	} else {
		r.name = path
	}
}

func (l *line) readMembers(ref *reference, object []byte) {
	for members := jsonscan.Object(object); members.Next(); {
		if members.Value[0] != '"' {
			continue
		}
		switch string(members.Key) {
		case "name", "Name":
			ref.name = l.shortText(members.Value)
		case "namespace", "Namespace":
			ref.namespace = l.shortText(members.Value)
		case "kind", "Kind":
			ref.kind = asKind(l.shortText(members.Value))
		case "group", "Group":
			ref.group = l.shortText(members.Value)
		case "apiVersion", "APIVersion":
			ref.group = groupOf(l.shortText(members.Value))
		}
	}
}

// typeIn reads "Widget", "shop.example.Widget" or "shop.example/v1, Kind=Widget".
func typeIn(text []byte) (group, kind []byte) {
	if version, kind, found := bytes.Cut(text, []byte(", Kind=")); found {
		return groupOf(version), asKind(kind)
	}
	if dot := bytes.LastIndexByte(text, '.'); dot >= 0 {
		return text[:dot], asKind(text[dot+1:])
	}
	return nil, asKind(text)
}

// groupOf returns the group in "apps/v1" or "v1", or nil.
func groupOf(apiVersion []byte) []byte {
	if slash := bytes.IndexByte(apiVersion, '/'); slash >= 0 {
		return apiVersion[:slash]
	}
	if string(apiVersion) == "v1" {
		return statedEmpty
	}
	return nil
}

// asKind returns text if it is spelled like a kind, and otherwise nil.
func asKind(text []byte) []byte {
	if len(text) == 0 || !isUpper(text[0]) {
		return nil
	}
	for _, c := range text {
		if !isAlphanumeric(c) {
			return nil
		}
	}
	return text
}

// isNamespace reports whether text is a DNS label, as every namespace is.
func isNamespace(text []byte) bool {
	for _, c := range text {
		if !isNamespaceByte(c) {
			return false
		}
	}
	return len(text) > 0 && len(text) <= 63
}

func isNamespaceByte(c byte) bool { return c == '-' || isAlphanumeric(c) && !isUpper(c) }

// isAPIVersion reports whether text is like "v1" or "v2beta1", which follows a group's slash.
func isAPIVersion(text []byte) bool { return len(text) >= 2 && text[0] == 'v' && isDigit(text[1]) }

func part(value []byte) model.Part {
	return model.Part{Value: clean(value, model.MaxName), Known: value != nil}
}
