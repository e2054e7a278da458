package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// kubeRSMessages are the results of a kube-rs controller, as Display and Debug print them.
var kubeRSMessages = []frameworkMessage{
	{"not found in local store", model.ActionStep}, // The object has been deleted.
	{"ObjectNotFound(", model.ActionStep},
	{"reconciler for object ", model.ActionFailure},
	{"ReconcilerFailed(", model.ActionFailure},
	{"}, Action {", model.ActionEnd},
}

// kubeRSTraces show kube-rs in a line of any layout.
var kubeRSTraces = [][]byte{[]byte("reconciler for object "), []byte("tried to reconcile object "), []byte("ObjectRef {")}

// kubeRSRetry is the reason that kube-rs gives for a pass that follows a failed one.
const kubeRSRetry = "error policy requested retry"

// readKubeRS reads the object of the span that kube-rs opens for each pass. Outside one, it
// takes the first object that a field or the message names in one of kube-rs's forms.
func (l *line) readKubeRS() bool {
	f := &l.framework
	if !l.Format.IsTracing() && !l.hasObjectRef() && !containsAny(l.Message, kubeRSTraces) {
		return false
	}
	inSpan := f.object.setTyped(l.shortText(l.Field("object.ref")))
	for _, field := range l.Fields {
		if f.object.name == nil && field.Value[0] == '"' {
			f.object.setTyped(l.shortText(field.Value))
		}
	}
	for _, text := range [...][]byte{l.Message, l.Text(l.Field("error")), l.Text(l.Field("err"))} {
		if f.object.name == nil {
			f.object = kubeRSMention(text)
		}
		if f.said == nil && !inSpan {
			f.said = findMessage(kubeRSMessages, text)
		}
	}
	// Error policies usually log at the warning level, in their own words.
	if l.IsWarning() && string(l.shortText(l.Field("object.reason"))) == kubeRSRetry {
		l.Failed = true
	}
	f.object.ofKubernetes = true
	return f.object.valid()
}

// hasObjectRef finds kube-rs's own key, or its way of naming an object under the usual one.
func (l *line) hasObjectRef() bool {
	for _, field := range l.Fields {
		switch string(field.Key) {
		case "object.ref":
			return true
		case "object", "obj", "object_ref":
			if field.Value[0] == '"' && new(reference).setTyped(l.shortText(field.Value)) {
				return true
			}
		}
	}
	return false
}

// kubeRSMention returns the first object that text names, as Debug or Display prints it.
func kubeRSMention(text []byte) (ref reference) {
	if _, debug, found := bytes.Cut(text, []byte("ObjectRef {")); found {
		ref.name, ref.kind, ref.group = between(debug, ` name: "`, `"`), asKind(between(debug, ` kind: "`, `"`)), between(debug, ` group: "`, `"`)
		if _, namespace, _ := bytes.Cut(debug, []byte(" namespace: ")); bytes.HasPrefix(namespace, []byte("None")) {
			ref.namespace = statedEmpty
		} else {
			ref.namespace = between(namespace, `Some("`, `"`)
		}
		return ref
	}
	for word := range bytes.FieldsSeq(text[:min(len(text), maxMention)]) {
		if ref.setTyped(bytes.Trim(word, `"'()[],.:;`)) {
			break
		}
	}
	return ref
}

// setTyped reads "Widget.v1.shop.example/cart.shop", and reports whether text has that form.
// A cluster-scoped object has no namespace after its name.
func (r *reference) setTyped(text []byte) bool {
	if len(text) == 0 || !isUpper(text[0]) {
		return false
	}
	typed, name, _ := bytes.Cut(text, []byte("/"))
	kind, typed, _ := bytes.Cut(typed, []byte("."))
	version, group, found := bytes.Cut(typed, []byte("."))
	if !found || asKind(kind) == nil || !isAPIVersion(version) || !isName(group) || len(name) == 0 || !isName(name) {
		return false
	}
	r.kind, r.group, r.name, r.namespace = kind, group, name, statedEmpty
	builtin, _ := kube.BuiltinOf(model.Type{Group: part(group), Kind: model.OrNull(kind)})
	if dot := bytes.LastIndexByte(name, '.'); dot > 0 && !builtin.ClusterScoped {
		r.name, r.namespace = name[:dot], name[dot+1:]
	}
	return true
}
