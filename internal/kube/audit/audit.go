// Package audit reads the API server's audit events. It keeps who wrote what, and with what
// result. A request or response body is reduced to a snapshot, and a Secret's is dropped.
package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const podNameKey = "authentication.kubernetes.io/pod-name"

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

	verb string
	code statusCode
}

type event struct {
	AuditID    string `json:"auditID"`
	Stage      string `json:"stage"`
	Verb       string `json:"verb"`
	RequestURI string `json:"requestURI"`
	UserAgent  string `json:"userAgent"`
	User       struct {
		Username string              `json:"username"`
		Extra    map[string][]string `json:"extra"`
	} `json:"user"`
	ObjectRef struct {
		APIGroup        string `json:"apiGroup"`
		Resource        string `json:"resource"`
		Subresource     string `json:"subresource"`
		Namespace       string `json:"namespace"`
		Name            string `json:"name"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"objectRef"`
	ResponseStatus status          `json:"responseStatus"`
	RequestObject  json.RawMessage `json:"requestObject"`
	ResponseObject json.RawMessage `json:"responseObject"`
	Fields         []string        `json:"loopwatchFields"`
	Received       time.Time       `json:"requestReceivedTimestamp"`
	Staged         time.Time       `json:"stageTimestamp"`
}

type status struct {
	Code    statusCode `json:"code"`
	Message string     `json:"message,omitempty"`
}

// statusCode is an HTTP status. A shipper's transform may have made it 409.0 or "409".
type statusCode int

// UnmarshalJSON takes a value that is not a number for zero.
func (c *statusCode) UnmarshalJSON(value []byte) error {
	number, _ := strconv.ParseFloat(string(jsonscan.Bare(value)), 64)
	*c = statusCode(number)
	return nil
}

func (s status) reportsStaleVersion() bool {
	return s.Code == http.StatusConflict && strings.Contains(s.Message, "the object has been modified")
}

// Reading is what one Event or EventList held.
type Reading struct {
	Changes []Change
	// Last is the time of the latest event, whether or not it changed anything.
	Last model.Time
}

// Read decodes what [Find] or [Stream.Strip] returned.
func (s *Stream) Read(text []byte) (Reading, error) {
	var record struct {
		event
		Items []event `json:"items"`
	}
	// A member of an unexpected type does not spoil the others.
	err := json.Unmarshal(text, &record)
	events := record.Items
	if len(events) == 0 {
		events = []event{record.event}
	}
	if !slices.ContainsFunc(events, func(e event) bool { return e.AuditID != "" && e.Stage != "" }) {
		return Reading{}, errors.Join(ErrDamaged, err)
	}
	var reading Reading
	for i := range events {
		e := &events[i]
		reading.Last = max(reading.Last, timeOf(e.Staged))
		if change, found := s.change(e); found {
			reading.Changes = append(reading.Changes, change)
		}
	}
	return reading, nil
}

// change returns what the event did to an object, or false if it did nothing that is followed.
func (s *Stream) change(e *event) (Change, bool) {
	ref := e.ObjectRef
	if ref.Name == "" && e.Verb == "create" { // With generateName, only the response has the name.
		if created, err := reduce(e.ResponseObject); err == nil {
			ref.Name = created.Key.Name
		}
	}
	c := Change{
		ID: e.AuditID, verb: e.Verb, code: e.ResponseStatus.Code, Answered: cmp.Or(timeOf(e.Staged), timeOf(e.Received)),
		Type: model.Type{Group: model.Stated(ref.APIGroup), Resource: model.OrNull(ref.Resource)},
		Key:  model.Key{Namespace: model.Stated(ref.Namespace), Name: ref.Name},
		Write: model.Write{
			Writer: e.writer(), Creates: e.ResponseStatus.Code == http.StatusCreated, Status: ref.Subresource == "status", Version: ref.ResourceVersion,
		},
	}
	builtin, _ := kube.BuiltinOf(c.Type)
	if builtin.ClusterScoped {
		c.Key.Namespace = model.Stated("") // The event gives a Namespace its own name as its namespace.
	}
	changesObject := slices.Contains([]string{"", "status", "scale", "finalize"}, ref.Subresource) && !strings.Contains(e.RequestURI, "dryRun=")
	if e.Stage != "ResponseComplete" || !changesObject || builtin.Contended || ref.Name == "" || ref.Resource == "" || c.Answered == 0 {
		return Change{}, false
	}
	writes, succeeded := e.Verb == "create" || e.Verb == "update" || e.Verb == "patch", c.code >= 200 && c.code < 300
	switch c.Time = c.Answered; {
	case writes && succeeded:
		c.Action, c.Time, c.Body = model.ActionWrite, cmp.Or(timeOf(e.Received), c.Answered), bodySnapshot(c.Type, e.ResponseObject)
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

// isStale tells a stale resourceVersion from the other reasons for a 409. Older API servers leave
// the message out, and then only the 409 of an update is taken for one.
func (e *event) isStale() bool {
	s := e.ResponseStatus
	return s.reportsStaleVersion() || s.Code == http.StatusConflict && s.Message == "" && e.Verb == "update"
}

func (e *event) writer() model.Writer {
	w := model.Writer{User: e.User.Username}
	if words := strings.Fields(e.UserAgent); len(words) > 0 {
		w.Agent, _, _ = strings.Cut(words[0], "/")
	}
	if pods := e.User.Extra[podNameKey]; len(pods) > 0 {
		w.Pod, w.Operator = pods[0], kube.WorkloadOf(pods[0])
	}
	return w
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

func timeOf(t time.Time) model.Time {
	if t.Year() < 2000 || t.Year() > 2200 {
		return 0
	}
	return model.At(t)
}

// Describe gives the change as a line of evidence, with nothing from its bodies.
func (c Change) Describe() string {
	target := model.Object{Type: c.Type, Key: c.Key}.String()
	if c.Write.Status {
		target = "status of " + target
	}
	text := fmt.Sprintf("audit %s: %s %s: %d, user=%s agent=%s", c.ID, c.verb, target, c.code, c.Write.User, c.Write.Agent)
	if c.Write.Pod != "" {
		text += " pod=" + c.Write.Pod
	}
	if c.Write.Version != "" {
		text += " resourceVersion=" + c.Write.Version
	}
	return text
}
