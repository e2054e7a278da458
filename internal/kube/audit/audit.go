// Package audit reads the API server's audit events. It keeps who wrote what, and with what
// result. A request or response body is reduced to a snapshot, and a Secret's is dropped.
package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Change is one finished request to change an object.
type Change struct {
	// ID is the same on every copy of the event.
	ID     string
	Action model.Action
	Type   model.Type
	Key    model.Key
	Write  model.Write
	// Time is when a write was received, or when a rejection or a deletion was answered. That way
	// a write always comes before the conflict that it caused.
	Time, Answered model.Time
	// Error is the API server's message for a rejection.
	Error string
	// Fields are the paths that a write changed, where its bodies tell.
	Fields []string
	// Body is the status that was stored, or for a rejection the one that was wanted. It may be nil.
	Body *snapshot.Record

	verb, impersonator string
	code               statusCode
}

// Reading is what one Event or EventList held.
type Reading struct {
	Changes []Change
	// Last is the time of the latest event, whether or not it changed anything.
	Last model.Time
	// Damaged counts the events that could not be read.
	Damaged int
}

// Read decodes what [Find] or [Stream.Strip] returned. The error is [ErrDamaged] if no event
// could be read.
func (s *Stream) Read(text []byte) (Reading, error) {
	var reading Reading
	for e := range decode(text) {
		if e == nil {
			reading.Damaged++
			continue
		}
		reading.Last = max(reading.Last, e.answered())
		if change, found := s.change(e); found {
			reading.Changes = append(reading.Changes, change)
		}
	}
	if reading.Last == 0 {
		return reading, ErrDamaged
	}
	return reading, nil
}

// change returns what the event did to an object, or false if it did nothing that is followed.
func (s *Stream) change(e *event) (Change, bool) {
	ref := &e.ObjectRef
	if ref.Name == "" && e.Verb == "create" { // With generateName, only the response has the name.
		if created, err := reduce(e.ResponseObject); err == nil {
			ref.Name = created.Key.Name
		}
	}
	c := Change{
		ID: e.AuditID, verb: e.Verb, code: e.ResponseStatus.Code, Answered: e.answered(),
		Type: model.Type{Group: model.Stated(ref.APIGroup), Resource: model.OrNull(ref.Resource)},
		Key:  model.Key{Namespace: model.Stated(ref.Namespace), Name: ref.Name},
		Write: model.Write{
			Writer: e.writer(), Creates: e.ResponseStatus.Code == http.StatusCreated, Status: ref.Subresource == "status", Version: ref.ResourceVersion,
		},
	}
	if e.Impersonated.Username != "" {
		c.impersonator = e.User.Username
	}
	builtin, _ := kube.BuiltinOf(c.Type)
	if builtin.ClusterScoped {
		c.Key.Namespace = model.Stated("") // The event gives a Namespace its own name as its namespace.
	}
	changesObject := slices.Contains([]string{"", "status", "scale", "finalize"}, ref.Subresource) && !e.isDryRun()
	if e.Stage != stageComplete || !changesObject || builtin.Contended || ref.Name == "" || ref.Resource == "" {
		return Change{}, false
	}
	writes, succeeded := e.writes(), e.succeeded()
	switch c.Time = c.Answered; {
	case writes && succeeded:
		c.Action, c.Time, c.Body = model.ActionWrite, cmp.Or(model.Time(e.Received), c.Answered), bodySnapshot(c.Type, e.ResponseObject)
		if !c.Write.Creates {
			c.Fields = s.changedFields(e, c)
		}
	case e.Verb == "delete" && succeeded:
		c.Action, c.Body = model.ActionDeleted, bodySnapshot(c.Type, e.ResponseObject)
	case writes && e.isStale():
		c.Action, c.Error, c.Body = model.ActionRejection, e.ResponseStatus.Message, bodySnapshot(c.Type, e.RequestObject)
	default:
		return Change{}, false
	}
	return c, true
}

func bodySnapshot(t model.Type, object json.RawMessage) *snapshot.Record {
	if len(object) == 0 || kube.IsSecret(t) {
		return nil
	}
	// The body may be a patch or a Scale, which is not the object itself.
	record, err := reduce(object)
	if err != nil || !kube.IsResourceOf(string(t.Resource), string(record.Type.Kind)) {
		return nil
	}
	record.Snapshot.Live = true
	return &record
}

// reduce reads a body, which is a snapshot already if the event has been stripped.
func reduce(object []byte) (snapshot.Record, error) {
	if snapshot.IsLine(object) {
		return snapshot.ReadLine(object)
	}
	return snapshot.Reduce(object)
}

// Describe gives the change as a line of evidence, with nothing from its bodies.
func (c Change) Describe() string {
	target := model.Object{Type: c.Type, Key: c.Key}.String()
	if c.Write.Status {
		target = "status of " + target
	}
	text := fmt.Sprintf("audit %s: %s %s: %d, user=%s agent=%s", c.ID, c.verb, target, c.code, c.Write.User, c.Write.Agent)
	if c.impersonator != "" {
		text += " impersonatedBy=" + c.impersonator
	}
	if c.Write.Pod != "" {
		text += " pod=" + c.Write.Pod
	}
	if c.Write.Version != "" {
		text += " resourceVersion=" + c.Write.Version
	}
	return text
}
