package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
)

func gkeEntry(method, resource, rest string) string {
	return fmt.Sprintf(`{"insertId":"a","timestamp":"2025-05-06T07:08:10.5Z","protoPayload":{"serviceName":"k8s.io","methodName":"test.clay.v1.%s",`+
		`"resourceName":%q,"authenticationInfo":{"principalEmail":"ann"},"requestMetadata":{"callerSuppliedUserAgent":"potter/v2"}%s}}`, method, resource, rest)
}

func aksRow(cell func(string) string, object, status, body string) string {
	return fmt.Sprintf(`{"AuditId":"a","Stage":"ResponseComplete","Verb":"update","RequestUri":"/apis","UserAgent":"potter/v2","User":%s,"ObjectRef":%s,`+
		`"ResponseStatus":%s,"RequestObject":"None","ResponseObject":%s,"StageReceivedTime":"2025-05-06T07:08:10.1234567Z"}`,
		cell(`{"username":"ann"}`), cell(object), cell(status), cell(body))
}

func managedCases() map[string]struct{ text, want string } {
	const big = "clay.test/v1/namespaces/yard/kilns/big"
	object, plain := strings.TrimPrefix(ref, `"objectRef":`), func(s string) string { return s }
	quoted := func(s string) string { return fmt.Sprintf("%q", s) }
	patch := gkeEntry("kilns.patch", big, "")
	return map[string]struct{ text, want string }{
		"GKE patch":          {gkeEntry("kilns.patch", big, `,"status":{},"request":{"@type":"k8s.io/Patch","spec":{"heat":"PRIVATE"}}`), "write clay.test/kilns yard/big spec.heat"},
		"GKE status":         {gkeEntry("kilns.status.update", big+"/status", `,"response":`+kiln), "write clay.test/kilns yard/big status body"},
		"GKE create":         {gkeEntry("kilns.create", "clay.test/v1/namespaces/yard/kilns", `,"response":`+kiln), "write clay.test/kilns yard/big new body"},
		"GKE stale":          {gkeEntry("kilns.patch", big, `,"status":{"code":10,"message":"the object has been modified"}`), "rejection clay.test/kilns yard/big"},
		"GKE code's name":    {gkeEntry("kilns.update", big, `,"status":{"code":10,"message":"ABORTED"}`), "rejection clay.test/kilns yard/big"},
		"GKE exists":         {gkeEntry("kilns.create", big, `,"status":{"code":10,"message":"already exists"}`), ""},
		"GKE forbidden":      {gkeEntry("kilns.update", big, `,"status":{"code":7}`), ""},
		"GKE code in words":  {gkeEntry("kilns.update", big, `,"status":{"code":"ABORTED"}`), "damaged"},
		"GKE namespace":      {gkeEntry("namespaces.delete", "core/v1/namespaces/yard", ""), "deleted /namespaces /yard"},
		"GKE finalize":       {gkeEntry("namespaces.finalize.update", "core/v1/namespaces/yard/finalize", ""), "write /namespaces /yard"},
		"GKE path":           {gkeEntry("get", "readyz", ""), ""},
		"GKE dry run":        {`{"labels":{"command.gke.io/dryRun":"All"},` + patch[1:], ""},
		"GKE unfinished":     {`{"operation":{"id":"a","first":true},` + patch[1:], ""},
		"GKE cut":            {patch[:len(patch)-9], "damaged"},
		"GKE no time":        {strings.Replace(patch, "2025-05-06T", "", 1), "damaged"},
		"GKE other service":  {strings.Replace(patch, "k8s.io", "compute.googleapis.com", 1), "log line"},
		"AKS objects":        {aksRow(plain, object, `{"code":200}`, kiln), "write clay.test/kilns yard/big body"},
		"AKS strings":        {aksRow(quoted, object, `{"code":200}`, kiln), "write clay.test/kilns yard/big body"},
		"AKS conflict":       {aksRow(quoted, object, `{"code":409}`, "None"), "rejection clay.test/kilns yard/big"},
		"AKS large body":     {aksRow(quoted, object, `{"code":200}`, "skipped-too-big-size-object"), "write clay.test/kilns yard/big"},
		"AKS cut cell":       {aksRow(quoted, object[:20], `{"code":200}`, "None"), "damaged"},
		"AKS missing column": {aksRow(quoted, object, "None", "None"), "damaged"},
		"another AuditId":    {`{"msg":"saved","AuditId":7}`, "log line"},
	}
}

// outcome describes what a record's first change is, or why it has none.
func outcome(t *testing.T, record []byte) string {
	t.Helper()
	events, err := audit.Find(record)
	if events == nil && err == nil {
		return "log line"
	}
	reading, err := new(audit.Stream).Read(events)
	if err != nil {
		return "damaged"
	}
	if len(reading.Changes) == 0 {
		return ""
	}
	c := reading.Changes[0]
	if c.Write.User != "ann" || c.Write.Agent != "potter" {
		t.Errorf("written by %+v", c.Write)
	}
	words := append([]string{fmt.Sprintf("%s %s/%s %s/%s", c.Action, c.Type.Group.Value, c.Type.Resource, c.Key.Namespace.Value, c.Key.Name)}, c.Fields...)
	for i, holds := range []bool{c.Write.Status, c.Write.Creates, c.Body != nil} {
		if holds {
			words = append(words, []string{"status", "new", "body"}[i])
		}
	}
	return strings.Join(words, " ")
}

func TestManagedClustersEventsAreReadAndSent(t *testing.T) {
	for name, test := range managedCases() {
		t.Run(name, func(t *testing.T) {
			if got := outcome(t, []byte(test.text)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if events, _ := audit.Find([]byte(test.text)); events != nil {
				sent := new(audit.Stream).Strip(events)
				if got := outcome(t, sent); got != test.want || strings.Contains(string(sent), "PRIVATE") {
					t.Errorf("sent as %s: got %q, want %q", sent, got, test.want)
				}
			}
		})
	}
}
