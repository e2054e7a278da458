// Package manifest reads Kubernetes objects from kubectl's JSON, YAML and describe output. It
// writes a snapshot of each, and never the object itself.
package manifest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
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

// objectHead holds the top-level members that tell an object from a watch event, a list, an audit
// event and a log line.
type objectHead struct {
	apiVersion, kind, eventType string
	object                      []byte
	hasMetadata, isList         bool
	isAudit, isLogLine          bool
	// hasLogKey is set by a key that a log line has, and that a few objects have too.
	hasLogKey bool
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
		case "severity", "levelname", "log.level", "@timestamp", "timestamp", "time", "ts":
			head.hasLogKey = true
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

// OpensJSON reports whether data begins with a key that the API server's JSON may begin with. Unless
// it is pretty-printed it looks no further, so that it costs a log line little.
func OpensJSON(data []byte) bool {
	if bytes.HasPrefix(data, []byte("{\n")) && bytes.Contains(data[:min(len(data), 4096)], []byte(`"conditions"`)) {
		return true // A status may begin with any key.
	}
	if len(data) == 0 || data[0] != '{' {
		return false
	}
	rest := data[jsonscan.SkipSpace(data, 1):]
	switch string(rest[:max(jsonscan.ValueEnd(rest[:min(len(rest), 32)], 0), 0)]) {
	case `"apiVersion"`, `"kind"`, `"items"`, `"metadata"`, `"type"`, `"object"`, `"annotations"`, `"auditID"`, `"spec"`, `"status"`, `"conditions"`,
		// kubectl sorts the keys, and in some kinds these come before apiVersion.
		`"addressType"`, `"aggregationRule"`, `"allowVolumeExpansion"`, `"allowedTopologies"`:
		return true
	}
	return false
}

// AcceptsObjects is false in a pod's log. An object there is something that the program printed,
// and may not be what the cluster holds.
func (r *Reader) AcceptsObjects() bool { return r.out.Origin.Pod == "" }

// ReadObject writes a snapshot of an object or a watch event, and reports whether the JSON was
// one.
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
		object, deleted, head = head.object, head.eventType == "DELETED", headOf(head.object)
	case head.isList && strings.HasSuffix(head.kind, "List"): // It is empty: other lists are read item by item.
		r.out.Ignore()
		return true
	case head.kind == "" || !head.hasMetadata:
		return !head.hasLogKey && r.readStatus(object)
	}
	if snapshot.IsEvent(head.apiVersion, head.kind) {
		r.readEvent(object)
		return true
	}
	state, err := r.tracker.Observe(object)
	if err != nil {
		if !r.readStatus(object) {
			r.SkipObject()
		}
		return true
	}
	if deleted {
		r.tracker.Forget(state)
	}
	// A saved object gets no later updates, so rules must not wait to see whether its state lasts.
	state.Deleted, state.Snapshot.Live = deleted, false
	if kube.IsContended(state.Type) { // It is rewritten by design, so it counts as read, and no rule sees its state.
		state.Snapshot = model.Snapshot{}
	}
	r.out.Ignore()
	if worthKeeping(&state) {
		r.out.WriteTidied(state.Line(), r.out.Origin, 0)
	}
	return true
}

// SkipObject counts an object that could not be read.
func (r *Reader) SkipObject() {
	r.brokenObject = true
	r.out.Skip(record.Malformed)
}

// worthKeeping reports whether the snapshot makes a record.
func worthKeeping(state *snapshot.Record) bool {
	builtin, _ := kube.BuiltinOf(state.Type)
	switch s := &state.Snapshot; builtin.Kind {
	case "", "Secret", "ConfigMap", "ServiceAccount": // Another object may be waiting for it.
		return true
	default:
		return builtin.Contended || state.Deleted || s.Deleting || s.ObservedGeneration != 0 || len(s.Conditions)+len(s.Managers) > 0
	}
}
