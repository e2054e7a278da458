package audit

import (
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxTimed bounds the objects whose latest body has its time remembered.
const maxTimed = 4096

// Stream reads or strips the events of one input, in order. It remembers a hash of each field in an
// object's latest body, to tell which fields the next write changes. The zero value is ready to use.
type Stream struct {
	tracker snapshot.Tracker
	times   map[model.Object]model.Time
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
		if paths = s.tracker.Changed(*c.Body, e.ResponseObject); !s.inOrder(c) {
			paths = nil
		}
	}
	if paths == nil && e.Verb == "patch" && !snapshot.IsLine(e.RequestObject) {
		paths = snapshot.Patched(e.RequestObject)
	}
	return paths
}

// inOrder reports whether a write came after the last one that was read for its object. In an
// export that is newest first, two bodies differ by what the other write changed.
func (s *Stream) inOrder(c Change) bool {
	if s.times == nil || len(s.times) >= maxTimed {
		s.times = map[model.Object]model.Time{}
	}
	object := model.Object{Type: c.Body.Type, Key: c.Body.Key}
	before := s.times[object]
	s.times[object] = c.Answered
	return before <= c.Answered
}
