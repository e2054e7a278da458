package intake

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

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
func opensManifest(data []byte) bool {
	return len(data) > 0 && data[0] == '{' && ascii.HasAnyPrefix(data[jsonscan.SkipSpace(data, 1):],
		`"apiVersion"`, `"kind"`, `"items"`, `"metadata"`, `"type"`, `"object"`, `"annotations"`, `"auditID"`)
}

// takesObjects is false in a pod's log, where an object is only what the program thought of it.
func (d *decoder) takesObjects() bool { return d.origin.Pod == "" }

// takeObject hands on what is kept of an object or a watch event, and reports whether the JSON is one.
func (d *decoder) takeObject(object []byte) bool {
	head := headOf(object)
	deleted := false
	switch {
	case head.isAudit, head.isLogLine:
		return false
	case isWatchEvent(head.eventType) && headOf(head.object).kind != "":
		if head.eventType == "BOOKMARK" || head.eventType == "ERROR" {
			d.readable++
			return true
		}
		object, deleted = head.object, head.eventType == "DELETED"
	case head.isList && strings.HasSuffix(head.kind, "List"): // An empty one, as others are read item by item.
		d.readable++
		return true
	case head.kind == "" || !head.hasMetadata:
		return false
	}
	record, err := d.saved.tracker.Observe(object)
	if err != nil {
		d.skipObject()
		return true
	}
	if deleted {
		d.saved.tracker.Forget(record)
	}
	// Nothing follows a saved object, so no rule can wait to see whether its state lasts.
	record.Deleted, record.Snapshot.Live = deleted, false
	d.readable++
	if worthKeeping(&record) {
		d.deliver(record.Line(), d.origin, 0)
	}
	return true
}

func (d *decoder) skipObject() {
	d.saved.brokenObject = true
	d.skip(Malformed)
}

// worthKeeping is false for what no rule can use.
func worthKeeping(record *snapshot.Record) bool {
	builtin, _ := kube.BuiltinOf(record.Type)
	switch s := &record.Snapshot; builtin.Kind {
	case "", "Secret", "ConfigMap", "ServiceAccount": // Another object may be waiting for it.
		return true
	default:
		return !builtin.Contended && (record.Deleted || s.ObservedGeneration != 0 || len(s.Conditions)+len(s.Managers) > 0)
	}
}

// objectList is what the items of a list need of it. Those of a typed list have no kind
// of their own, and must wait where the list states its kind last.
type objectList struct {
	apiVersion, kind string
	waiting          [][]byte
	size             int
}

func (l *objectList) note(key, value []byte) {
	switch string(key) {
	case "apiVersion":
		l.apiVersion = string(bytes.Trim(value, `"' `))
	case "kind":
		l.kind = string(bytes.Trim(value, `"' `))
	}
}

func (d *decoder) takeItem(list *objectList, item []byte) {
	switch head := headOf(item); {
	case head.isAudit:
		d.deliver(item, d.origin, 0)
	case !d.takesObjects():
		d.readable++
	case !head.hasMetadata:
		d.skipObject()
	case head.kind != "":
		d.takeObject(item)
	case list.kind != "":
		typed, _ := json.Marshal(struct { // Strings always encode.
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
		}{list.apiVersion, strings.TrimSuffix(list.kind, "List")})
		if !d.takeObject(slices.Concat(typed[:len(typed)-1], []byte(","), item[1:])) {
			d.skipObject()
		}
	case list.size+len(item) > partialRecords*d.limits.Record:
		d.skip(TooLarge)
	default:
		list.waiting, list.size = append(list.waiting, bytes.Clone(item)), list.size+len(item)
	}
}

func (d *decoder) endList(list *objectList) {
	for _, item := range list.waiting {
		if list.kind == "" {
			d.skipObject()
		} else {
			d.takeItem(list, item)
		}
	}
	*list = objectList{}
}
