package kube

import "github.com/loopwatch/loopwatch/internal/model"

// BuiltinOf returns the built-in type that t names, unless t states another group.
func BuiltinOf(t model.Type) (Builtin, bool) {
	builtin, found := BuiltinNamed(t.Label())
	if !found || t.Group.Known && t.Group.Value != builtin.Group {
		return Builtin{}, false
	}
	return builtin, true
}
