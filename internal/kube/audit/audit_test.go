package audit_test

import (
	"bytes"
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
	kilns    = `{"kind":"KilnList","items":[` + kiln + `,{"metadata":{"name":"held","finalizers":["clay.test/cool"]}}]}`
)

func event(verb string, code int, message, rest string) string {
	if message != "" {
		message = fmt.Sprintf(`,"message":%q`, message)
	}
	return fmt.Sprintf(`{"auditID":"a","stage":"ResponseComplete","verb":%q,"responseStatus":{"code":%d%s},`+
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
		"dry run delete": {event("delete", 200, "", ref+`,"requestObject":{"kind":"DeleteOptions","dryRun":["All"]}`), ""},
		"delete options": {event("delete", 200, "", ref+`,"requestObject":{"kind":"DeleteOptions","propagationPolicy":"Background"}`), "deleted big"},
		"collection":     {event("deletecollection", 200, "", nameless+`,"responseObject":`+kilns), "deleted big"},
		"dry collection": {event("deletecollection", 200, "", nameless+`,"requestObject":{"dryRun":["All"]},"responseObject":`+kilns), ""},
		"no collection":  {event("deletecollection", 200, "", nameless), ""},
		"annotations":    {event("patch", 200, "", ref+`,"annotations":{"a":"PRIVATE"}`), "write big"},
		"path":           {event("delete", 403, "", `"requestURI":"/healthz"`), ""},
		"impersonation":  {event("patch", 200, "", ref+`,"user":{"username":"proxy"},"impersonatedUser":{"username":"ann"}`), "write big"},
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
			reading, err := new(audit.Stream).Read([]byte(test.text))
			got := ""
			for _, change := range reading.Changes {
				if got += fmt.Sprint(change.Action, " ", change.Key.Name); change.Body != nil {
					got += " with a body"
				}
			}
			if err != nil || got != test.want || reading.Last == 0 {
				t.Errorf("got %q at %d, %v; want %q", got, reading.Last, err, test.want)
			}
			for _, text := range []string{test.text, `{"kind":"EventList","items":[` + test.text + `]}`} {
				stripped := new(audit.Stream).Strip([]byte(text))
				if again, err := new(audit.Stream).Read(stripped); err != nil || strings.Contains(string(stripped), "PRIVATE") || !reflect.DeepEqual(again, reading) {
					t.Errorf("stripped to %s, %v, which reads as %+v", stripped, err, again)
				}
			}
		})
	}
}

func TestACodeThatAShipperRetypedIsRead(t *testing.T) {
	for _, code := range []string{`409.0`, `"409"`} {
		text := []byte(strings.Replace(event("update", 409, "the object has been modified", ref), "409", code, 1))
		if reading, err := new(audit.Stream).Read(text); err != nil || len(reading.Changes) != 1 {
			t.Errorf("%s: got %+v, %v", code, reading, err)
		}
		if stripped := new(audit.Stream).Strip(text); !strings.Contains(string(stripped), `{"code":409,`) {
			t.Errorf("%s: got %s", code, stripped)
		}
	}
}

func TestFind(t *testing.T) {
	whole := event("get", 200, "", ref)
	for _, test := range []struct {
		text  string
		found bool
		err   error
	}{
		{text: whole, found: true},
		{text: `{"reconcileID":"r","items":[{},` + whole + `]}`, found: true},
		{text: `{"auditID":"","stage":"","requestObject":{}}`, found: true},
		{text: `{"msg":"served","auditID":"a"}`},
		{text: `{"msg":"served","auditID":"","stage":"sync"}`},
		{text: `{"msg":"served","event":` + whole + `}`},
		{text: "served " + whole},
		{text: whole[:30], err: audit.ErrDamaged},
	} {
		if events, err := audit.Find([]byte(test.text)); (events != nil) != test.found || !errors.Is(err, test.err) {
			t.Errorf("%s: got %s, %v", test.text, events, err)
		}
	}
}

func TestACutEventIsDamagedWhetherReadOrSent(t *testing.T) {
	whole := event("update", 200, "", ref+`,"responseObject":`+kiln)
	cut := []byte(whole[:len(whole)-5])
	if _, err := new(audit.Stream).Read(cut); !errors.Is(err, audit.ErrDamaged) {
		t.Errorf("read: got %v", err)
	}
	sent := new(audit.Stream).Strip(cut)
	if _, err := audit.Find(sent); !errors.Is(err, audit.ErrDamaged) || strings.Contains(string(sent), "PRIVATE") {
		t.Errorf("sent as %s: got %v", sent, err)
	}
}

// FuzzStrip checks that a server never takes stripped events for a log line.
func FuzzStrip(f *testing.F) {
	for _, test := range cases() {
		f.Add([]byte(test.text))
	}
	for _, test := range managedCases() {
		f.Add([]byte(test.text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		events, _ := audit.Find(text)
		if _, err := new(audit.Stream).Read(events); err != nil {
			return
		}
		stripped := new(audit.Stream).Strip(events)
		if again, err := audit.Find(stripped); again == nil && err == nil && !bytes.Contains(text, []byte(`Object":`)) {
			t.Fatalf("%s was stripped to %s", text, stripped)
		}
	})
}

func TestChangedFieldsSurviveStripping(t *testing.T) {
	var direct, sender audit.Stream
	for _, test := range []struct{ text, want string }{
		{event("update", 200, "", ref+`,"responseObject":`+kiln), ""},
		{event("update", 200, "", ref+`,"responseObject":`+strings.Replace(kiln, "PRIVATE", "PRIVATE too", 1)), "spec.glaze"},
		{event("patch", 200, "", ref+`,"requestObject":{"spec":{"heat":"PRIVATE"}}`), "spec.heat"},
		{event("patch", 200, "", strings.Replace(ref, `"name"`, `"subresource":"scale","name"`, 1)), "spec.replicas"},
		{event("patch", 200, "", `"objectRef":{"resource":"secrets","name":"key"},"requestObject":{"data":{"PRIVATE":"a"}}`), ""},
	} {
		stripped := sender.Strip([]byte(test.text))
		for stream, text := range map[*audit.Stream][]byte{&direct: []byte(test.text), new(audit.Stream): stripped} {
			reading, err := stream.Read(text)
			if err != nil || strings.Join(reading.Changes[0].Fields, " ") != test.want || bytes.Contains(stripped, []byte("PRIVATE")) {
				t.Errorf("%s: got %+v, %v; want %q", text, reading.Changes, err, test.want)
			}
		}
	}
}
