package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// kindInLogger reads the kind in kubebuilder's "controllers.Widget". The "Widget" in
// "controllers.WidgetReconciler" comes from a Go type's name, so it is only a hint.
func kindInLogger(logger []byte) (kind, hint []byte) {
	_, rest, found := bytes.Cut(logger, []byte("controllers"))
	if !found || len(rest) == 0 || rest[0] != '.' && rest[0] != '/' {
		return nil, nil
	}
	segment, _ := cutSegment(rest[1:])
	for _, suffix := range [...]string{"Reconciler", "Controller"} {
		if stem, found := bytes.CutSuffix(segment, []byte(suffix)); found {
			return nil, asKind(stem)
		}
	}
	return asKind(segment), nil
}

// inLoggerPath finds the object in "controllers/Widget/namespace=shop/widget=cart".
func inLoggerPath(logger []byte) (reference, bool) {
	_, rest, found := bytes.Cut(logger, []byte("/namespace="))
	if !found {
		return reference{}, false
	}
	var ref reference
	ref.namespace, rest, _ = bytes.Cut(rest, []byte("/"))
	rest, _, _ = bytes.Cut(rest, []byte("/"))
	ref.key, ref.name, _ = bytes.Cut(rest, []byte("="))
	return ref, ref.valid()
}

// ownLogger returns the part of a logger's name that identifies a controller. It returns nil
// for a library's logger, and drops any part that varies with the object.
func ownLogger(logger []byte) []byte {
	if bytes.HasPrefix(logger, []byte(managerLogger+"controller.")) {
		return logger[len(managerLogger):]
	}
	if isLibraryLogger(logger) {
		return nil
	}
	if assignment := bytes.IndexByte(logger, '='); assignment >= 0 {
		return logger[:max(0, bytes.LastIndexAny(logger[:assignment], "./"))]
	}
	return logger
}

// controllerNamedFor reports whether the line's controller, logger or file is named for word, as
// "widget-controller" and "controller_widget" are for "Widget".
func (l *line) controllerNamedFor(word []byte) bool {
	var buffer [maxSubject]byte
	wanted := appendSquashed(buffer[:0], word[:min(len(word), maxSubject)])
	return isNamedFor(l.value(RoleController), wanted) || isNamedFor(l.Logger, wanted) ||
		bytes.HasSuffix(l.callerFile(), []byte("controller")) && isNamedFor(l.callerFile(), wanted)
}

// callerFile returns the "widget_controller" in "pkg/widget_controller.go:12".
func (l *line) callerFile() []byte {
	caller := l.Caller[max(0, len(l.Caller)-model.MaxName):]
	file, _ := cutSegment(caller[bytes.LastIndexByte(caller, '/')+1:])
	return file
}

func isNamedFor(owner, squashed []byte) bool {
	var buffer [model.MaxName]byte
	for owner = owner[:min(len(owner), len(buffer))]; len(owner) > 0; {
		var segment []byte
		segment, owner = cutSegment(owner)
		stem := bytes.TrimPrefix(appendSquashed(buffer[:0], segment), []byte("controller"))
		for _, suffix := range [...]string{"controller", "reconciler", "operator"} {
			stem = bytes.TrimSuffix(stem, []byte(suffix))
		}
		if len(stem) > 0 && bytes.Equal(stem, squashed) {
			return true
		}
	}
	return false
}

func cutSegment(name []byte) (segment, rest []byte) {
	for i, c := range name {
		if c == '.' || c == '/' {
			return name[:i], name[i+1:]
		}
	}
	return name, nil
}
