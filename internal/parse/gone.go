package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// tellsOfDeletion reports whether the line is the error that client-go's sample controller
// logs for a key whose object has been deleted.
func (l *line) tellsOfDeletion() bool {
	return l.Failed && len(l.targets) == 0 && bytes.HasSuffix(l.Message, []byte(goneFromQueue))
}

// deletedObject reads the object of such a line, which begins "widget 'shop/cart'", or else
// "widget" with the error `widgets.example.com "cart" not found`.
func (l *line) deletedObject() reference {
	kind, key, _ := bytes.Cut(bytes.TrimSuffix(l.Message, []byte(goneFromQueue)), []byte(" "))
	object := reference{kind: kind, deleted: true}
	if namespace, name, found := bytes.Cut(bytes.Trim(key, `'"`), []byte("/")); found {
		object.namespace, object.name = namespace, name
	} else if missing, found := conflict.Before(bytes.TrimSuffix(l.value(RoleError), []byte(" not found"))); found &&
		(bytes.EqualFold(missing.Resource, kind) || kube.IsResourceOf(string(missing.Resource), string(kind))) {
		object.name = missing.Name
	}
	if !object.valid() || !isName(kind) {
		return reference{}
	}
	return object
}
