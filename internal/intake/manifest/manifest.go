// Package manifest reads Kubernetes objects from kubectl's JSON, YAML and describe output. It
// writes a snapshot of each, and never the object itself.
package manifest

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// Reader turns the objects of one input into snapshot records.
type Reader struct {
	out      *record.Writer
	document document
	tracker  snapshot.Tracker
	// brokenObject is set once an object has been skipped.
	brokenObject bool
}

// Reset readies the reader for another input.
func (r *Reader) Reset(out *record.Writer) { *r = Reader{out: out} }

// SawBrokenObject reports whether an object has been skipped as malformed.
func (r *Reader) SawBrokenObject() bool { return r.brokenObject }

// objectHead is what tells an object from a watch event, a list and an audit event.
type objectHead struct {
	apiVersion, kind, eventType string
	object                      []byte
	hasMetadata, isList         bool
	isAudit, isLogLine          bool
}

func headOf(object []byte) (head objectHead) {
	for members := jsonscan.Object(object); members.Next(); {
		switch value := members.Value; string(members.Key) {
		case "apiVersion":
			head.apiVersion = string(jsonscan.Bare(value))
		case "kind":
			head.kind = string(jsonscan.Bare(value))
		case "type":
			head.eventType = string(jsonscan.Bare(value))
		case "object":
			head.object = value
		case "metadata":
			head.hasMetadata = true
		case "items":
			head.isList = true
		case "msg", "level":
			head.isLogLine = true
		default:
			head.isAudit = head.isAudit || audit.IsEnvelopeKey(members.Key)
		}
	}
	return head
}

func isWatchEvent(eventType string) bool {
	return slices.Contains([]string{"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"}, eventType)
}

// opensManifest tells by its first key whether JSON may be the API server's, so that a log line costs little.
func OpensJSON(data []byte) bool {
	return len(data) > 0 && data[0] == '{' && ascii.HasAnyPrefix(data[jsonscan.SkipSpace(data, 1):],
		`"apiVersion"`, `"kind"`, `"items"`, `"metadata"`, `"type"`, `"object"`, `"annotations"`, `"auditID"`)
}

// takesObjects is false in a pod's log, where an object is only what the program thought of it.
func (r *Reader) AcceptsObjects() bool { return r.out.Origin.Pod == "" }

// takeObject hands on what is kept of an object or a watch event, and reports whether the JSON is one.
func (r *Reader) ReadObject(object []byte) bool {
	head := headOf(object)
	deleted := false
	switch {
	case head.isAudit, head.isLogLine:
		return false
	case isWatchEvent(head.eventType) && headOf(head.object).kind != "":
		if head.eventType == "BOOKMARK" || head.eventType == "ERROR" {
			r.out.Ignore()
			return true
		}
		object, deleted = head.object, head.eventType == "DELETED"
	case head.isList && strings.HasSuffix(head.kind, "List"): // An empty one, as others are read item by item.
		r.out.Ignore()
		return true
	case head.kind == "" || !head.hasMetadata:
		return false
	}
	state, err := r.tracker.Observe(object)
	if err != nil {
		r.SkipObject()
		return true
	}
	if deleted {
		r.tracker.Forget(state)
	}
	// Nothing follows a saved object, so no rule can wait to see whether its state lasts.
	state.Deleted, state.Snapshot.Live = deleted, false
	r.out.Ignore()
	if worthKeeping(&state) {
		r.out.WriteTidied(state.Line(), r.out.Origin, 0)
	}
	return true
}

func (r *Reader) SkipObject() {
	r.brokenObject = true
	r.out.Skip(record.Malformed)
}

// worthKeeping is false for what no rule can use.
func worthKeeping(state *snapshot.Record) bool {
	builtin, _ := kube.BuiltinOf(state.Type)
	switch s := &state.Snapshot; builtin.Kind {
	case "", "Secret", "ConfigMap", "ServiceAccount": // Another object may be waiting for it.
		return true
	default:
		return !builtin.Contended && (state.Deleted || s.ObservedGeneration != 0 || len(s.Conditions)+len(s.Managers) > 0)
	}
}
