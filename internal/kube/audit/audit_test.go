package audit_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
)

const (
	ref      = `"objectRef":{"apiGroup":"clay.test","resource":"kilns","namespace":"yard","name":"big"}`
	nameless = `"objectRef":{"apiGroup":"clay.test","resource":"kilns","namespace":"yard"}`
	kiln     = `{"apiVersion":"clay.test/v1","kind":"Kiln","metadata":{"name":"big"},"spec":{"glaze":"PRIVATE"},"status":{"lit":true}}`
)

func event(verb string, code int, message, rest string) string {
	return fmt.Sprintf(`{"auditID":"a","stage":"ResponseComplete","verb":%q,"responseStatus":{"code":%d,"message":%q},`+
		`"requestReceivedTimestamp":"2025-05-06T07:08:09Z","stageTimestamp":"2025-05-06T07:08:10Z",%s}`, verb, code, message, rest)
}

func cases() map[string]struct{ text, want string } {
	return map[string]struct{ text, want string }{
		"write":          {event("update", 200, "", ref+`,"responseObject":`+kiln), "write big with a body"},
		"patch":          {event("patch", 200, "", ref+`,"requestObject":{"spec":"PRIVATE"}`), "write big"},
		"conflict":       {event("update", 409, "the object has been modified", ref+`,"requestObject":`+kiln), "rejection big with a body"},
		"bare conflict":  {event("update", 409, "", ref), "rejection big"},
		"other 409":      {event("update", 409, "Precondition failed: PRIVATE", ref), ""},
		"invalid":        {event("update", 422, "Invalid value: PRIVATE", ref), ""},
		"delete":         {event("delete", 200, "", ref), "deleted big"},
		"delete of none": {event("delete", 404, "not found", ref), ""},
		"read":           {event("get", 200, "", ref+`,"responseObject":`+kiln), ""},
		"dry run":        {event("update", 200, "", ref+`,"requestURI":"/k?dryRun=All"`), ""},
		"first stage":    {strings.Replace(event("update", 200, "", ref), "ResponseComplete", "RequestReceived", 1), ""},
		"generated name": {event("create", 201, "", nameless+`,"responseObject":`+kiln), "write big with a body"},
		"no name":        {event("create", 201, "", nameless), ""},
		"lease":          {event("update", 409, "", `"objectRef":{"apiGroup":"coordination.k8s.io","resource":"leases","name":"l"}`), ""},
		"Secret": {event("update", 200, "", `"objectRef":{"resource":"secrets","name":"key"},`+
			`"responseObject":{"apiVersion":"v1","kind":"Secret","metadata":{"name":"key"},"data":{"a":"PRIVATE"}}`), "write key"},
	}
}

func TestRead(t *testing.T) {
	for name, test := range cases() {
		t.Run(name, func(t *testing.T) {
			reading, err := audit.Read([]byte(test.text))
			got := ""
			for _, change := range reading.Changes {
				if got += fmt.Sprint(change.Action, " ", change.Key.Name); change.Body != nil {
					got += " with a body"
				}
			}
			if err != nil || got != test.want || reading.Last == 0 {
				t.Errorf("got %q at %d, %v; want %q", got, reading.Last, err, test.want)
			}
			stripped, err := audit.Strip([]byte(test.text))
			if again, _ := audit.Read(stripped); err != nil || strings.Contains(string(stripped), "PRIVATE") || !reflect.DeepEqual(again, reading) {
				t.Errorf("stripped to %s, %v, which reads as %+v", stripped, err, again)
			}
		})
	}
}

func TestStripMendsACodeThatAShipperRetyped(t *testing.T) {
	for _, code := range []string{`409.0`, `"409"`} {
		stripped, err := audit.Strip([]byte(strings.Replace(event("update", 409, "", ref), "409", code, 1)))
		if err != nil || !strings.Contains(string(stripped), `{"code":409}`) {
			t.Errorf("%s: got %s, %v", code, stripped, err)
		}
	}
}

func TestOtherRecords(t *testing.T) {
	for text, isLogLine := range map[string]bool{`{"msg":"served","auditID":"a"}`: true, event("get", 200, "", ref)[:70]: false} {
		_, readErr := audit.Read([]byte(text))
		_, stripErr := audit.Strip([]byte(text))
		for _, err := range []error{readErr, stripErr} {
			if err == nil || errors.Is(err, audit.ErrNotAudit) != isLogLine {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
}

func FuzzStrip(f *testing.F) {
	for _, test := range cases() {
		f.Add([]byte(test.text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = audit.Read(text)
		if once, err := audit.Strip(text); err == nil {
			if _, err := audit.Strip(once); err != nil {
				t.Fatalf("%s: %v", once, err)
			}
		}
	})
}
