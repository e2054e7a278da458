package audit

import (
	"encoding/json"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

// fieldsKey holds the changed paths in a stripped event, whose bodies can no longer be compared.
const fieldsKey = "loopwatchFields"

// Stream reads or strips the events of one input, in order. It remembers a hash of each field in an
// object's latest body, to tell which fields the next write changes. The zero value is ready to use.
type Stream struct {
	tracker snapshot.Tracker
}

// changedFields returns the paths that a successful write changed, as far as its event tells.
func (s *Stream) changedFields(e *event, c Change) []string {
	switch {
	case kube.IsSecret(c.Type):
		return nil
	case e.ObjectRef.Subresource == "scale":
		return []string{"spec.replicas"}
	case len(e.Fields) > 0:
		return snapshot.SanitisePaths(e.Fields)
	}
	var paths []string
	if c.Body != nil && !snapshot.IsLine(e.ResponseObject) {
		paths = s.tracker.Changed(*c.Body, e.ResponseObject)
	}
	if paths == nil && e.Verb == "patch" && !snapshot.IsLine(e.RequestObject) {
		paths = snapshot.Patched(e.RequestObject)
	}
	return paths
}

// appendFields adds the changed paths of a raw event to its stripped form.
func (s *Stream) appendFields(dst, raw []byte) []byte {
	var e event
	_ = json.Unmarshal(raw, &e) // What cannot be read names no field.
	c, _ := s.change(&e)
	if len(c.Fields) == 0 {
		return dst
	}
	paths, _ := json.Marshal(c.Fields) // Strings always encode.
	return append(append(append(dst, `"`+fieldsKey+`":`...), paths...), ',')
}
