package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	stageStarted  = "ResponseStarted"
	stageComplete = "ResponseComplete"
	dryRunQuery   = "?dryRun=All"
)

// event is the part of an audit.k8s.io Event that is used. It encodes to the same form.
type event struct {
	AuditID        string          `json:"auditID"`
	Stage          string          `json:"stage"`
	Verb           string          `json:"verb"`
	RequestURI     string          `json:"requestURI,omitempty"`
	UserAgent      string          `json:"userAgent,omitempty"`
	User           user            `json:"user,omitzero"`
	Impersonated   user            `json:"impersonatedUser,omitzero"`
	ObjectRef      objectRef       `json:"objectRef,omitzero"`
	ResponseStatus status          `json:"responseStatus,omitzero"`
	RequestObject  json.RawMessage `json:"requestObject,omitempty"`
	ResponseObject json.RawMessage `json:"responseObject,omitempty"`
	// Fields holds the changed paths in a stripped event, whose bodies can no longer be compared.
	Fields   []string  `json:"loopwatchFields,omitempty"`
	Received timestamp `json:"requestReceivedTimestamp,omitzero"`
	Staged   timestamp `json:"stageTimestamp,omitzero"`
}

type user struct {
	Username string `json:"username"`
	Extra    struct {
		Pods []string `json:"authentication.kubernetes.io/pod-name"`
	} `json:"extra,omitzero"`
}

func (u *user) pod() string { return cmp.Or(u.Extra.Pods...) }

type objectRef struct {
	APIGroup        string `json:"apiGroup,omitempty"`
	Resource        string `json:"resource,omitempty"`
	Subresource     string `json:"subresource,omitempty"`
	Namespace       string `json:"namespace,omitempty"`
	Name            string `json:"name,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

type status struct {
	Code    statusCode `json:"code"`
	Message string     `json:"message,omitempty"`
}

func (s status) reportsStaleVersion() bool {
	return s.Code == http.StatusConflict && strings.Contains(s.Message, "the object has been modified")
}

// statusCode is a status as a number. A shipper's transform may have made it 409.0 or "409".
type statusCode int

// UnmarshalJSON takes null for zero, and any other value that is not a number for -1.
func (c *statusCode) UnmarshalJSON(value []byte) error {
	if number, err := strconv.ParseFloat(string(jsonscan.Bare(value)), 64); err == nil {
		*c = statusCode(number)
	} else if string(value) != "null" {
		*c = -1
	}
	return nil
}

// timestamp is zero if it is missing or cannot be read.
type timestamp model.Time

// UnmarshalJSON reads RFC 3339, and what log stores make of it: a space for the T, and another
// spelling of the zone or none. The API server writes UTC.
func (t *timestamp) UnmarshalJSON(value []byte) error {
	text := string(bytes.TrimSpace(jsonscan.Bare(value)))
	if date := len(time.DateOnly); len(text) > date && text[date] == ' ' {
		text = text[:date] + "T" + text[date+1:]
	}
	const clock = "2006-01-02T15:04:05"
	for _, layout := range [...]string{time.RFC3339, clock, clock + "Z0700", clock + "Z07", clock + " UTC", clock + " -0700 MST"} {
		if at, err := time.Parse(layout, text); err == nil && at.Year() >= 2000 && at.Year() <= 2200 {
			*t = timestamp(model.At(at))
			break
		}
	}
	return nil
}

// MarshalText writes RFC 3339.
func (t timestamp) MarshalText() ([]byte, error) { return time.Unix(0, int64(t)).UTC().MarshalText() }

func (e *event) encode() []byte {
	text, _ := json.Marshal(e) // Its bodies come from JSON that was valid.
	return text
}

func (e *event) answered() model.Time { return model.Time(cmp.Or(e.Staged, e.Received)) }

func (e *event) writes() bool { return e.Verb == "create" || e.Verb == "update" || e.Verb == "patch" }

func (e *event) deletes() bool { return e.Verb == "delete" || e.Verb == "deletecollection" }

func (e *event) succeeded() bool { return e.ResponseStatus.Code >= 200 && e.ResponseStatus.Code < 300 }

// isStale tells a stale resourceVersion from the other reasons for a 409. Older API servers leave
// the message out, and then only the 409 of an update is taken for one.
func (e *event) isStale() bool {
	s := e.ResponseStatus
	return s.reportsStaleVersion() || s.Code == http.StatusConflict && s.Message == "" && e.Verb == "update"
}

// isDryRun looks in a delete's body too, since client-go sends DeleteOptions there and not in the query.
func (e *event) isDryRun() bool {
	if strings.Contains(e.RequestURI, "dryRun=") {
		return true
	}
	var options struct {
		DryRun []string `json:"dryRun"`
	}
	return e.deletes() && len(e.RequestObject) > 0 && json.Unmarshal(e.RequestObject, &options) == nil && len(options.DryRun) > 0
}

// writer names the user that the request acted as.
func (e *event) writer() model.Writer {
	w := model.Writer{User: e.User.Username, Pod: e.User.pod()}
	if words := strings.Fields(e.UserAgent); len(words) > 0 {
		w.Agent, _, _ = strings.Cut(words[0], "/")
	}
	if as := &e.Impersonated; as.Username != "" {
		// An operator that acts for a tenant sends its own user agent. A proxy passes on that of its
		// client, and its pod is not the writer.
		if w.Agent == "" || !strings.Contains(w.Pod, w.Agent) {
			w.Pod = ""
		}
		w.User, w.Pod = as.Username, cmp.Or(as.pod(), w.Pod)
	}
	if w.Pod != "" {
		w.Operator = kube.WorkloadOf(w.Pod)
	}
	return w
}
