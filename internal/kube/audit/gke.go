package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// gkeEntry is the LogEntry into which Cloud Audit Logs rewrites an event.
type gkeEntry struct {
	InsertID  string    `json:"insertId"`
	Timestamp timestamp `json:"timestamp"`
	Labels    struct {
		DryRun string `json:"command.gke.io/dryRun"`
	} `json:"labels"`
	Resource  struct{ Type string }
	Operation struct {
		ID          string
		First, Last bool
	}
	ProtoPayload struct {
		ServiceName, MethodName, ResourceName string
		AuthenticationInfo                    struct{ PrincipalEmail, PrincipalSubject string }
		RequestMetadata                       struct{ CallerSuppliedUserAgent string }
		// Status has a gRPC code, which is left out on success.
		Status            status
		Request, Response json.RawMessage
	}
}

// openGKE reads an entry of the service k8s.io, and leaves those of Google's other services alone.
func openGKE(record []byte) ([]byte, error) {
	var entry gkeEntry
	err := json.Unmarshal(record, &entry)
	payload := &entry.ProtoPayload
	isKubernetes := payload.ServiceName == "k8s.io" || payload.ServiceName == "" && entry.Resource.Type == "k8s_cluster"
	switch {
	case err != nil && (isKubernetes || bytes.Contains(record, []byte(`k8s.io"`))):
		return nil, ErrDamaged
	case !isKubernetes:
		return nil, nil
	}
	e := event{
		AuditID: cmp.Or(entry.Operation.ID, entry.InsertID), Stage: stageComplete, Staged: entry.Timestamp,
		Verb: payload.MethodName[strings.LastIndexByte(payload.MethodName, '.')+1:], ObjectRef: gkeObjectRef(payload.ResourceName),
		User:      user{Username: cmp.Or(payload.AuthenticationInfo.PrincipalEmail, payload.AuthenticationInfo.PrincipalSubject)},
		UserAgent: payload.RequestMetadata.CallerSuppliedUserAgent, RequestObject: withoutType(payload.Request), ResponseObject: withoutType(payload.Response),
	}
	if e.AuditID == "" {
		return nil, ErrDamaged
	}
	e.ResponseStatus = gkeStatus(payload.Status, e.Verb)
	if entry.Operation.First && !entry.Operation.Last {
		e.Stage = stageStarted
	}
	switch {
	case entry.Labels.DryRun != "":
		e.RequestURI = dryRunQuery
	case e.ObjectRef.Resource == "" && payload.ResourceName != "":
		e.RequestURI = "/" + payload.ResourceName
	}
	if e.Verb == "update" { // As the API server does for objectRef.
		var sent struct {
			Metadata struct{ ResourceVersion string }
		}
		_ = json.Unmarshal(e.RequestObject, &sent) // Most entries have no body.
		e.ObjectRef.ResourceVersion = sent.Metadata.ResourceVersion
	}
	return e.encode(), nil
}

// gkeObjectRef reads GROUP/VERSION/[namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func gkeObjectRef(resourceName string) (ref objectRef) {
	parts := strings.Split(resourceName, "/")
	if len(parts) < 3 {
		return ref
	}
	if parts[0] != "core" {
		ref.APIGroup = parts[0]
	}
	parts = parts[2:]
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		ref.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	ref.Resource, ref.Name, ref.Subresource = parts[0], parts[1], parts[2]
	return ref
}

// gkeStatus turns a gRPC status into an HTTP one, as far as the difference matters here.
func gkeStatus(s status, verb string) status {
	const ok, aborted = 0, 10
	switch {
	case s.Code < 0:
		return status{}
	case s.Code == ok && verb == "create":
		return status{Code: http.StatusCreated}
	case s.Code == ok:
		return status{Code: http.StatusOK}
	case s.Code != aborted:
		return status{Code: http.StatusBadRequest}
	case strings.EqualFold(s.Message, "aborted") || strings.EqualFold(s.Message, "conflict"): // Older entries only name the code.
		return status{Code: http.StatusConflict}
	}
	return status{Code: http.StatusConflict, Message: s.Message}
}

// withoutType removes the @type that Google adds to a body, which would look like a patched field.
func withoutType(body []byte) []byte {
	if len(body) == 0 || body[0] != '{' {
		return body
	}
	return keepMembers(body, func(key []byte) bool { return string(key) != "@type" })
}
