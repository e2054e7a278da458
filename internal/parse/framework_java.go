package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// javaMessages are those of the Java Operator SDK's event processor.
var javaMessages = []frameworkMessage{
	{"Exhausted retries for", model.ActionTerminal},
	{"Uncaught error during event processing", model.ActionFailure},
	{"Error during event processing", model.ActionFailure},
	{"Executing events for custom resource", model.ActionStart},
	{"Event processing finished", model.ActionEnd},
}

// readJavaSDK reads "ResourceID{name='cart', namespace='shop'}" in a message, and the keys that
// the SDK puts in the logging context of each pass.
func (l *line) readJavaSDK() bool {
	f := &l.framework
	object := reference{ofKubernetes: true}
	before, id, hasID := bytes.Cut(l.Message[:min(len(l.Message), maxMention)], []byte("ResourceID{name='"))
	switch {
	case l.Format.IsZap() && len(l.Fields) > 0 && !hasID:
		return false
	case l.Field("resource.resourceVersion") != nil:
		object.name, object.namespace = l.shortText(l.Field("resource.name")), l.shortText(l.Field("resource.namespace"))
		object.kind, object.group = asKind(l.shortText(l.Field("resource.kind"))), groupOf(l.shortText(l.Field("resource.apiVersion")))
	case hasID:
		id, _, _ = bytes.Cut(id, []byte("}"))
		object.name, _, _ = bytes.Cut(id, []byte("'"))
		object.namespace = between(id, "namespace='", "'")
	}
	if name := string(object.namespace); name == "null" || name == "no namespace" {
		object.namespace = statedEmpty
	}
	if !object.valid() {
		return false
	}
	f.object, f.said = object, findMessage(javaMessages, before)
	if hasID {
		// Quarkus puts the exception after the message. The others put it on the next line.
		_, after, _ := bytes.Cut(l.Message[len(before):], []byte("}"))
		if bytes.Contains(before, []byte("ExecutionScope{")) {
			_, after, _ = bytes.Cut(after, []byte("}"))
		}
		if at := bytes.IndexAny(after, ":\n"); at >= 0 {
			f.cause = firstLine(after[at+1:])
		}
	}
	for _, key := range [...]string{"stack_trace", "stackTrace"} {
		if trace := l.Field(key); trace != nil && f.cause == nil {
			f.cause = firstLine(l.Text(trace))
		}
	}
	// The SDK logs a pass that will be retried as a warning, in words that vary by version.
	if class, _, _ := bytes.Cut(f.cause, []byte(":")); l.IsWarning() && bytes.HasSuffix(class, []byte("Exception")) {
		l.Failed = bytes.Contains(before, []byte("ExecutionScope{")) || l.Failed
	}
	return true
}

// firstLine returns the first line of text that is not blank, or nil.
func firstLine(text []byte) []byte {
	if text, _, _ = bytes.Cut(bytes.TrimSpace(text), []byte("\n")); len(text) == 0 {
		return nil
	}
	return text
}
