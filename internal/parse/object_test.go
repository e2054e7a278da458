package parse_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func TestFindObject(t *testing.T) {
	for _, test := range []struct{ name, fields, want string }{
		{"current keys", kitePass, "Kite.sky.test beach/red"},
		{"a child's name follows", kitePass + `,"name":"red-tail","kind":"Service"`, "Kite.sky.test beach/red"},
		{"a logger's name precedes", `"name":"main","controller":"kite","namespace":"beach","name":"red"`, "? beach/red"},
		{"request", `"controller":"kite","request":"beach/red"`, "? beach/red"},
		{"request without namespace", `"controller":"kite","request":"/red"`, "? /red"},
		{"request keys", requestKeys + `,"kind":"Service"`, "? beach/red"},
		{"reconcilerKind", `"reconcilerGroup":"sky.test","reconcilerKind":"Kite","name":"red","namespace":"beach"`, "Kite.sky.test beach/red"},
		{"reconciler kind", `"reconciler group":"sky.test","reconciler kind":"Kite","name":"red","namespace":""`, "Kite.sky.test /red"},
		{"name alone in a reference", `"controllerKind":"Wind","Wind":{"name":"west"},"name":"west"`, "Wind /west"},
		{"object key", `"controller":"wind","object":{"name":"west"},"namespace":"","name":"west"`, "? /west"},
		{"no namespace", `"controller":"kite","name":"red"`, "? ?/red"},
		{"built-in without namespace", `"kind":"Node","name":"n1"`, "Node /n1"},
		{"custom type with a built-in's name", `"kind":"Node","name":"n1","namespace":"disks"`, "Node disks/n1"},
		{"kind and apiVersion", `"apiVersion":"sky.test/v1","kind":"Kite","namespace":"beach","name":"red"`, "Kite.sky.test beach/red"},
		{"kind in the logger", `"logger":"controllers.Kite","kite":"beach/red","name":"red-tail"`, "Kite beach/red"},
		{"type in the logger", `"logger":"controllers.KiteReconciler",` + requestKeys, "~Kite beach/red"},
		{"dotted keys", `"Kite.Namespace":"beach","Kite.Name":"red"`, "~Kite beach/red"},
		{"escaped name", `"controller":"kite","request":"beach/\u003cgone\u003e"`, "? beach/<gone>"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got, want := summary(parseLines(jsonLine("info", "Reconciling", test.fields))), "start "+test.want; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestLinesThatNameNoObject(t *testing.T) {
	for _, line := range []string{
		"",
		`203.0.113.9 - - "GET /a/b HTTP/1.1" 200`,
		jsonLine("info", "Starting workers", `"controller":"kite","controllerKind":"Kite","worker count":1`),
		jsonLine("error", "login refused", `"name":"guest"`),
		jsonLine("error", "handler failed", `"request":"/healthz"`),
		jsonLine("error", "cache miss", `"key":"users/42"`),
		jsonLine("info", "cannot list", `"controller":"kite","version":"apps/v1","accept":"application/json"`),
		jsonLine("info", "Reconciling", `"controller":"kite","namespace":"beach","name":"`+strings.Repeat("n", model.MaxName+1)+`"`),
		`E0601 Operation cannot be fulfilled on kites.sky.test "red": StorageError: invalid object`,
		`the object has been modified`,
	} {
		if p := parseLines(line); summary(p) != "" || p.Outcomes() != (model.Outcomes{Ignored: 1}) {
			t.Errorf("%s\ngave %q, %+v", line, summary(p), p.Outcomes())
		}
	}
}

func TestActions(t *testing.T) {
	const named = `"logger":"box-kite-operator",` + requestKeys
	for _, test := range []struct{ level, message, fields, want string }{
		{"info", "Reconciling Kite", kiteKeys, "start Kite.sky.test"},
		{"info", "reconciling the kite object beach/red", kiteKeys, "start Kite.sky.test"},
		{"info", "Reconciling Kite.sky.test", kiteKeys, "start Kite.sky.test"},
		{"info", "Starting reconciliation of Kite", kiteKeys, "start Kite.sky.test"},
		{"info", "Reconciling BoxKite", named, "start BoxKite"},
		{"info", "Reconciling box kite", named, "start ?"},
		{"info", "Reconciling Glider", requestKeys, "maybe-start ~Glider"},
		{"info", "Reconciling Service", requestKeys, ""},
		{"info", "Reconciling Service", `"logger":"controller_service",` + requestKeys, "start Service"},
		{"info", "Reconciling KiteString", kiteKeys, "step Kite.sky.test"},
		{"info", "Reconciling Kite status", kiteKeys, "step Kite.sky.test"},
		{"info", "Reconciling config map for Kite", kiteKeys, "step Kite.sky.test"},
		{"info", "reconciling (apps/v1, Kind=Deployment) beach/red", kiteKeys, "step Kite.sky.test"},
		{"info", "Reconciling due to a changed child", kiteKeys, "step Kite.sky.test"},
		{"debug", "Successfully Reconciled", kiteKeys, "end Kite.sky.test"},
		{"info", "Successfully reconciled Secret", kitePass, "step Kite.sky.test"},
		{"info", "Successfully reconciled tail ribbons", kitePass, "step Kite.sky.test"},
		{"info", "Reconciled release", requestKeys, "end ?"},
		{"info", "Reconcile finished in 3s, next in 5m", kitePass, "end Kite.sky.test"},
		{"info", "Successfully launched kite", kitePass, "achieved Kite.sky.test"},
		{"debug", "Successfully reconciled", `"logger":"events","object":{"kind":"Kite","namespace":"beach","name":"red"}`, "achieved Kite"},
		{"error", "Reconciler error", kitePass + errorField("context canceled"), "failure Kite.sky.test"},
		{"error", "error syncing 'beach/red': no Service", requestKeys, "failure ?"},
		{"error", "Failed to reconcile Service", kitePass, "error Kite.sky.test"},
		{"error", "No wind", kitePass, "error Kite.sky.test"},
		{"error", "Reconciler error", kitePass + errorField("terminal error: torn"), "terminal Kite.sky.test"},
		{"info", "Observed a panic in reconciler: nil map", kitePass, "panic Kite.sky.test"},
		{"error", "Reconciler error", kitePass + errorField(`Secret "red" not found`), "failure Kite.sky.test"},
		{"error", "Reconciler error", kitePass + errorField(`terminal error: kites.sky.test "red" not found`), "end Kite.sky.test"},
		{"error", "Cannot fetch", kitePass + errorField(`Kite.sky.test "red" not found`), "step Kite.sky.test"},
	} {
		got := strings.TrimSuffix(summary(parseLines(jsonLine(test.level, test.message, test.fields))), " beach/red")
		if got != test.want {
			t.Errorf("%q with %s\ngot %q, want %q", test.message, test.fields, got, test.want)
		}
	}
}

func TestPhrasesTellApartTheMessagesOfOnePass(t *testing.T) {
	seen := observations(parseLines(
		jsonLine("info", "Successfully Reconciled", kiteKeys),
		jsonLine("info", "Successfully reconciled Kite", kiteKeys),
		jsonLine("error", "red fell 3 times", kiteKeys),
		jsonLine("error", "red fell 14 times", kiteKeys),
		jsonLine("error", "red fell", kitePass),
	))
	if seen[0].Signature.Phrase == seen[1].Signature.Phrase {
		t.Errorf("the framework's and the operator's line share the mark %q", seen[0].Signature.Phrase)
	}
	if seen[2].Signature != seen[3].Signature {
		t.Errorf("a number split a voice: %q and %q", seen[2].Signature.Phrase, seen[3].Signature.Phrase)
	}
	if phrase := seen[4].Signature.Phrase; phrase != "" {
		t.Errorf("a line with a pass id has the mark %q", phrase)
	}
}

func TestLoggerInSignature(t *testing.T) {
	for logger, want := range map[string]string{
		"controller-runtime.controller":              "",
		"controller-runtime.manager.controller.kite": "controller.kite",
		"controllers/Kite/namespace=beach/kite=red":  "controllers/Kite",
		"winch": "winch",
	} {
		seen := observations(parseLines(jsonLine("info", "Reconciling", requestKeys+`,"logger":"`+logger+`"`)))
		if got := seen[0].Signature.Logger; got != want {
			t.Errorf("logger %q: got %q, want %q", logger, got, want)
		}
	}
}

func TestVocabularyCanBeExtended(t *testing.T) {
	words := parse.DefaultVocabulary()
	words.Keys[parse.RoleName] = append(words.Keys[parse.RoleName], "toy")
	words.Phrases[model.ActionStart] = append(words.Phrases[model.ActionStart], "Lift off")
	p := parse.New(parse.Options{Vocabulary: words})
	p.Record(&intake.Record{Text: []byte(jsonLine("info", "lift off", `"toy":"red","ns":"beach"`)), Source: testSource})
	if got, want := summary(p), "start ? beach/red"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
