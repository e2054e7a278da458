package logtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Client is one writer in the audit log.
type Client struct {
	log *Log
	// Account and Agent may be changed before the client writes. Pod may be empty.
	Account, Agent, Pod string
	// Subresource is what the client writes to, and Status the status in its bodies, as JSON.
	Subresource, Status string
	// Patch, if set, makes its updates merge patches with this body.
	Patch string
}

// Client returns a writer with a service account and no pod.
func (l *Log) Client(name string) *Client { return &Client{log: l, Account: name, Agent: name} }

// Client returns the writer that the audit log sees in a pod.
func (p *Pod) Client() *Client {
	c := p.log.Client(kube.WorkloadOf(p.Name))
	c.Pod = p.Name
	return c
}

// Create audits a new object.
func (c *Client) Create(at time.Duration, o Object) { c.request(at, "create", o, http.StatusCreated) }

// Update audits a write that went through.
func (c *Client) Update(at time.Duration, o Object) { c.request(at, "update", o, http.StatusOK) }

// Lose audits a write rejected for a stale version.
func (c *Client) Lose(at time.Duration, o Object) { c.request(at, "update", o, http.StatusConflict) }

// Delete audits a deletion.
func (c *Client) Delete(at time.Duration, o Object) { c.request(at, "delete", o, http.StatusOK) }

func (c *Client) request(at time.Duration, verb string, o Object, code int) {
	resource, group, _ := strings.Cut(o.Resource(), ".")
	var extra, message, bodies string
	if c.Pod != "" {
		extra = fmt.Sprintf(`"authentication.kubernetes.io/pod-name":[%q]`, c.Pod)
	}
	if code == http.StatusConflict {
		message = o.Rejection()
	}
	if c.Status != "" {
		bodies = fmt.Sprintf(`"requestObject":%[1]s,"responseObject":%[1]s,`, o.Manifest(c.Status))
	}
	if c.Patch != "" && verb == "update" {
		verb, bodies = "patch", `"requestObject":`+c.Patch+","
	}
	c.log.records = append(c.log.records, record{at, fmt.Appendf(nil,
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a-%d","stage":"ResponseComplete","verb":%q,`+
			`"user":{"username":"system:serviceaccount:operators:%s","extra":{%s}},"userAgent":"%s/v1 (linux/arm64)",`+
			`"objectRef":{"apiGroup":%q,"resource":%q,"subresource":%q,"namespace":%q,"name":%q},`+
			`"responseStatus":{"code":%d,"message":%q},%s"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		len(c.log.records), verb, c.Account, extra, c.Agent, group, resource, c.Subresource, o.Namespace, o.Name,
		code, message, bodies, Stamp(at), Stamp(at+200*time.Microsecond))})
}

// Stamp is the time at an offset, as the API server writes it.
func Stamp(at time.Duration) string { return Start.Add(at).Format(time.RFC3339Nano) }

// Manifest is the object in JSON, with a status.
func (o Object) Manifest(status string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion":"%s/v1","kind":%q,"metadata":{"namespace":%q,"name":%q,"generation":1},"status":%s}`,
		Group, o.Kind, o.Namespace, o.Name, status)
}

// Condition is a condition that last changed at an offset, such as Condition("Ready=False", 0, "no soil").
func Condition(claim string, changed time.Duration, message string) model.Condition {
	kind, status, _ := strings.Cut(claim, "=")
	return model.Condition{Type: kind, Status: status, Message: message, Changed: At(changed)}
}

// Snapshot adds the object as it stands when the log is evaluated or arrives.
func (l *Log) Snapshot(o Object, s model.Snapshot) {
	line := snapshot.Record{
		Type: model.Type{Group: model.Stated(Group), Kind: model.OrNull(o.Kind)},
		Key:  model.Key{Namespace: model.Stated(o.Namespace), Name: o.Name}, Snapshot: s,
	}.Line()
	l.records = append(l.records, record{RandomSpan, append(line, '\n')})
}

// Status adds a snapshot that has only conditions.
func (l *Log) Status(o Object, conditions ...model.Condition) {
	l.Snapshot(o, model.Snapshot{Conditions: conditions})
}

// Shows adds what a scan sees of the pod's workload.
func (p *Pod) Shows(at time.Duration, status model.OperatorStatus) {
	line := operator.Record{
		At: At(at), Namespace: "operators", Workload: kube.WorkloadOf(p.Name), Pod: p.Name, Container: "manager", Image: p.Image, OperatorStatus: status,
	}.Line()
	p.log.records = append(p.log.records, record{at, append(line, '\n')})
}
