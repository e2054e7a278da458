package kube

import (
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// BuiltinOf returns the built-in type that t names, unless t states another group.
func BuiltinOf(t model.Type) (Builtin, bool) {
	builtin, found := BuiltinNamed(t.Label())
	if !found || t.Group.Known && t.Group.Value != builtin.Group {
		return Builtin{}, false
	}
	return builtin, true
}

// SameType reports whether two partly stated types can be one: "Widget", "widgets" and
// "widgets.example.com" can.
func SameType(a, b model.Type) bool {
	switch {
	case a.Group.Known && b.Group.Known && a.Group.Value != b.Group.Value:
		return false
	case a.Kind != "" && b.Kind != "":
		return strings.EqualFold(string(a.Kind), string(b.Kind))
	case a.Resource != "" && b.Resource != "":
		return a.Resource == b.Resource
	}
	return IsResourceOf(string(a.Resource), string(b.Kind)) || IsResourceOf(string(b.Resource), string(a.Kind))
}

// IsBuiltinKind reports whether a built-in type has this kind or resource name.
func IsBuiltinKind(name string) bool {
	_, found := BuiltinNamed(name)
	return found
}

// IsSecret reports whether a type is the core group's Secret.
func IsSecret(t model.Type) bool {
	builtin, _ := BuiltinOf(t)
	return builtin.Kind == "Secret"
}

// IsContended reports whether many writers race for objects of a type by design.
func IsContended(t model.Type) bool {
	builtin, found := BuiltinOf(t)
	return found && builtin.Contended
}

// ParseType reads "Secret", "secrets", "Issuer.example.com" or "issuers.example.com".
func ParseType(text string) model.Type {
	name, group, grouped := strings.Cut(text, ".")
	if builtin, found := BuiltinNamed(name); found && (!grouped || group == builtin.Group) {
		return model.Type{Group: model.Stated(builtin.Group), Kind: model.OrNull(builtin.Kind), Resource: model.OrNull(builtin.Resource)}
	}
	t := model.Type{Group: model.Part{Value: group, Known: grouped}}
	if name == strings.ToLower(name) && strings.HasSuffix(name, "s") {
		t.Resource = model.OrNull(name)
	} else {
		t.Kind = model.OrNull(name)
	}
	return t
}
