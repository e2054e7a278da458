package parse_test

import (
	"slices"
	"strings"
	"testing"
)

const (
	kopfInfo  = "[2025-06-01 12:00:00,000] kopf.objects         [INFO    ] "
	kopfError = "[2025-06-01 12:00:00,000] kopf.objects         [ERROR   ] "
	kopfKeys  = `"timestamp": "2025-06-01T12:00:00.000100+00:00", ` +
		`"object": {"apiVersion": "sky.test/v1", "kind": "Kite", "name": "red", "uid": "u", "namespace": "beach"}`

	quarkusError = "2025-06-01 12:00:00,000 ERROR [io.jav.ope.pro.eve.EventProcessor] (ReconcilerExecutor-kitereconciler-31) "
	javaScope    = "ExecutionScope{ resource id: ResourceID{name='red', namespace='beach'}, version: 12}"
	javaKeys     = `"resource.kind":"Kite","resource.apiVersion":"sky.test/v1","resource.name":"red","resource.namespace":"beach","resource.resourceVersion":"12"`

	rustTime  = "2025-06-01T12:00:00.000100Z "
	rustKite  = "Kite.v1.sky.test/red.beach"
	rustSpan  = "reconciling object{object.ref=" + rustKite + " object.reason=related object updated: Pod.v1./tail.beach}"
	rustRetry = "reconciling object{object.ref=" + rustKite + " object.reason=error policy requested retry}"
	rustDebug = `ObjectRef { dyntype: (), name: "red", namespace: Some("beach"), extra: Extra { resource_version: Some("1"), uid: None } }`
)

var frameworkShapes = []struct{ line, want string }{
	// kopf.
	{kopfError + "[beach/red] Handler 'fly' failed temporarily: will stop soon", "failure ? beach/red"},
	{kopfError + "[beach/red] Handler 'fly/spec.size' failed with an exception. Will retry.", "failure ? beach/red"},
	{kopfError + "[beach/red] Timer 'watch' failed with an exception and will try again in 60 seconds: x", "failure ? beach/red"},
	{kopfError + "[beach/red] Handler 'fly' failed permanently: torn", "terminal ? beach/red"},
	{kopfError + "[beach/red] Handler 'fly' failed temporarily but will exceed 3 retries: torn", "terminal ? beach/red"},
	{kopfError + "[west] Handler 'blow' failed with an exception. Will stop.", "terminal ? /west"},
	{kopfError + "[beach/red] The string broke", "error ? beach/red"},
	{kopfInfo + "[beach/red] Handler 'fly' succeeded.", "success ? beach/red"},
	{kopfInfo + "[beach/red] Timer 'watch' succeeded.", "achieved ? beach/red"},
	{kopfInfo + "[beach/red] Creation is processed: 0 succeeded; 1 failed.", ""},
	{"[2025-06-01 12:00:00,000] kopf._core.engines.a [INFO    ] Initial authentication has finished.", ""},
	{"2025-06-01 12:00:00,000 - kopf.objects - ERROR - [beach/red] Handler 'fly' failed temporarily: x", "failure ? beach/red"},
	{`{"message": "Handler 'fly' failed permanently: torn", ` + kopfKeys + `, "severity": "error"}`, "terminal Kite.sky.test beach/red"},
	{`{"message": "[beach/red] The string broke", ` + kopfKeys + `, "severity": "error"}`, "error Kite.sky.test beach/red"},
	{`{"message": "Handler 'fly' succeeded.", ` + strings.Replace(kopfKeys, `"beach"`, "null", 1) + `, "severity": "info"}`, "success Kite.sky.test /red"},
	{kopfError + "[beach/red] Handler 'fly' broke, giving up: torn", "terminal ? beach/red"},
	{kopfError + "[beach/red] Handler 'fly' failed temporarily: torn, giving up", "failure ? beach/red"},
	{"[2025-06-01 12:00:00,000] kopf.objects [WARNING ] [beach/red] Handler 'fly' raised an error: torn", "failure ? beach/red"},
	{"ERROR:kopf.objects:[beach/red] Handler 'fly' failed temporarily: torn", "failure ? beach/red"},
	{kopfInfo + "[beach/red] Handler 'fly' raised an error, will retry: torn", "failure ? beach/red"},

	// The Java Operator SDK.
	{"2025-06-01 12:00:00,000 KiteReconciler [ERROR] No luck with " + javaScope, "error ? beach/red"},
	{strings.Replace(quarkusError, "ERROR", "WARN", 1) + "No luck with " + javaScope + ": java.io.IOException: torn", "error ? beach/red"},
	{strings.Replace(quarkusError, "ERROR", "SEVERE", 1) + "No luck with " + javaScope, "error ? beach/red"},
	{quarkusError + "Error during event processing " + javaScope + " failed.: java.io.IOException: torn", "failure ? beach/red"},
	{quarkusError + "Exhausted retries for " + javaScope, "terminal ? beach/red"},
	{quarkusError + "No wind for ResourceID{name='west', namespace='null'}", "error ? /west"},
	{"2025-06-01T12:00:00.000Z  WARN 1 --- [ereconciler-34] i.j.o.p.EventProcessor    : Uncaught error during event processing " + javaScope, "failure ? beach/red"},
	{"2025-06-01 12:00:00,000 57 i.j.o.p.e.EventProcessor [DEBUG] [beach.red.12] Executing events for custom resource. Scope: " + javaScope, "start ? beach/red"},
	{"[2025-06-01 12:00:00,000] ERROR Error during event processing " + javaScope + " failed. (io.sky.Dispatcher)", "failure ? beach/red"},
	{"12:00:00.000 [pool-1-thread-2] ERROR i.j.o.p.e.Dispatcher - Error during event processing " + javaScope, "failure ? beach/red"},
	{"2025-06-01 12:00:00,000 t.s.KiteController [INFO ][beach/red] Starting reconciliation", "start ? beach/red"},
	{`{"@timestamp":"` + noon + `","level":"ERROR","message":"The string broke",` + javaKeys + `}`, "error Kite.sky.test beach/red"},
	{`{"timestamp":"` + noon + `","loggerName":"t.Kites","level":"INFO","message":"Reconciling Kite","mdc":{` + javaKeys + `}}`, "start Kite.sky.test beach/red"},

	// kube-rs.
	{rustTime + " WARN " + rustSpan + ": kites: could not tie the string: too short", "error Kite.sky.test beach/red"},
	{rustTime + " WARN reconciling object:apply: kites: reconcile failed: Torn object.ref=" + rustKite + " object.reason=object updated", "failure Kite.sky.test beach/red"},
	{rustTime + "ERROR kites: No luck error=torn object=" + rustKite, "error Kite.sky.test beach/red"},
	{rustTime + " INFO " + rustSpan + `:reconcile{trace_id=0}:apply: kites::run: Reconciling Kite "red" in beach`, "start Kite.sky.test beach/red"},
	{rustTime + " WARN " + rustSpan + ": kites: reconcile failed: Torn", "failure Kite.sky.test beach/red"},
	{rustTime + " WARN " + rustSpan + ": kites: The string is short", "step Kite.sky.test beach/red"},
	{rustTime + " WARN " + rustRetry + ": kites: The string broke", "error Kite.sky.test beach/red"},
	{rustTime + " INFO " + rustRetry + ": kites: Tying the string", "step Kite.sky.test beach/red"},
	{rustTime + `ERROR reconciling object{object.ref="Kite.v1.sky.test/red.v2.beach"}: kites: Torn`, "error Kite.sky.test beach/red.v2"},
	{rustTime + "ERROR reconciling object{object.ref=Node.v1./n1.lan}: kites: Torn", "error Node /n1.lan"},
	{rustTime + "ERROR reconciling object{object.ref=Wind.v1.sky.test/west}: kites: Torn", "error Wind.sky.test /west"},
	{rustTime + " WARN kites: reconcile failed: reconciler for object " + rustKite + " failed", "failure Kite.sky.test beach/red"},
	{rustTime + "ERROR kites::run: No luck error=\"reconciler for object " + rustKite + " failed\"", "failure Kite.sky.test beach/red"},
	{rustTime + " WARN kites: reconcile failed: tried to reconcile object " + rustKite + " that was not found in local store", "step Kite.sky.test beach/red"},
	{rustTime + " WARN kites: reconcile failed: ReconcilerFailed(Torn, " + rustDebug + ")", "failure ? beach/red"},
	{rustTime + " INFO kites: reconciled (" + rustDebug + ", Action { requeue_after: None })", "end ? beach/red"},
	{`{"timestamp":"` + noon + `","level":"WARN","fields":{"message":"reconcile failed: Torn"},"target":"kites","span":{"name":"apply"},` +
		`"spans":[{"object.ref":"` + rustKite + `","name":"reconciling object"},{"name":"apply"}]}`, "failure Kite.sky.test beach/red"},
	{jsonLine("info", "Reconciling", `"controller":"kite","object":"`+rustKite+`"`), "start Kite.sky.test beach/red"},

	// Keys.
	{jsonLine("error", "No wind", `"boxKite.Namespace":"beach","boxKite.Name":"red"`), "error ? beach/red"},
	{jsonLine("error", "No wind", `"namespace":"beach","boxKite.Name":"red"`), "error ? beach/red"},
	{jsonLine("error", "No wind", `"kite_namespace":"beach","kite_name":"red"`), "error ? beach/red"},
	{jsonLine("error", "No wind", `"resource_kind":"Kite","resource_name":"red","namespace":"beach"`), "error Kite beach/red"},
	{jsonLine("error", "No wind", `"resource_name":"red","resource_namespace":"beach"`), "error ? beach/red"},
	{jsonLine("error", "No wind", `"controller":"kite-sync","winch":"w1","boxKite":"red"`), "error ? ?/red"},
	{jsonLine("error", "The kite fell", `"controller":"flights","boxKite":"red"`), "error ? ?/red"},

	// A namespace in a path.
	{goLog + "sky.test/v1/kites/beach/red/7: " + stale, "conflict kites.sky.test beach/red"},
	{goLog + "Kite/beach/red: " + stale, "conflict kites.sky.test beach/red"},
	{goLog + "beach/kites/red: " + stale, "conflict kites.sky.test beach/red"},
	{goLog + "/apis/sky.test/v1/namespaces/beach/kites/red/scale: " + stale, "conflict kites.sky.test beach/red"},
	{goLog + "/apis/sky.test/v1/kites/red: " + stale, "conflict kites.sky.test ?/red"},
	{goLog + "kites/beach/red-2: " + stale, "conflict kites.sky.test ?/red"},

	// A header that has lost its start.
	{`sync.go:5] kites/winch "msg"="waiting" "n"=1`, ""},
	{`00.000100   1 sync.go:5] "Started syncing" key="beach/red"`, "start ? beach/red"},

	// Lines that only look alike.
	{jsonLine("error", "No wind", `"controller":"kite-sync","logSource":"kites/fly.go:12"`), "sign (operator) ?/kites"},
	{jsonLine("error", "No wind", `"service.name":"shop","service.namespace":"beach"`), ""},
	{jsonLine("error", "No wind", `"controller":"kite-sync","kiteMode":"fast"`), "sign (operator) ?/kites"},
	{jsonLine("error", "No wind", `"controller":"kite-sync","winch":"w1"`), "sign (operator) ?/kites"},
	{"[2025-06-01 12:00:00,000] shop.web [ERROR   ] [application/json] Bad body", ""},
	{"[2025-06-01 12:00:00,000] shop.web [ERROR   ] [main] Bad body", ""},
	{rustTime + "ERROR request{path=/a/b}: shop::web: Cannot read Cargo.toml/x", ""},
}

func TestFrameworks(t *testing.T) {
	var lines []string
	for _, shape := range frameworkShapes {
		if got := summary(parseLines(shape.line)); got != shape.want {
			t.Errorf("%s\n got %q\nwant %q", shape.line, got, shape.want)
		}
		lines = append(lines, shape.line, strings.ReplaceAll(shape.line, "red", "blue"), strings.ReplaceAll(shape.line, "beach", "dune"))
	}
	sameWithPatterns(t, nil, slices.Concat(lines, lines))
}

func TestFrameworkErrorsAndControllers(t *testing.T) {
	for _, test := range []struct{ line, controller, cause string }{
		{kopfError + "[beach/red] Handler 'fly' failed temporarily: no wind", "fly", "no wind"},
		{quarkusError + "Error during event processing " + javaScope + " failed.: java.io.IOException: torn\n\tat a.B", "kitereconciler", "java.io.IOException: torn"},
		{`{"level":"ERROR","message":"Error during event processing ` + javaScope + `","stack_trace":"a.Torn: x\n\tat a.B"}`, "", "a.Torn: x"},
		{rustTime + " WARN " + rustSpan + ": kites::run: reconcile failed: Torn", "", "Torn"},
	} {
		seen := observations(parseLines(test.line))[0]
		if got := seen.Signature; got.Controller != test.controller || got.Logger != "" || seen.Detail.Error != test.cause || seen.Detail.Loose {
			t.Errorf("%s\ngave %+v and %+v", test.line, got, seen.Detail)
		}
	}
}

func TestFailuresThatAnyProgramCouldLog(t *testing.T) {
	for line, loose := range map[string]bool{
		"[2025-06-01 12:00:00,000] shop.jobs [ERROR   ] [mail/outbox] Handler 'send' failed: timeout": true,
		jsonLine("error", "No wind", `"bucket_name":"red","bucket_namespace":"beach"`):                true,
		jsonLine("error", "No wind", `"resource_name":"red","resource_namespace":"beach"`):            false,
	} {
		if got := observations(parseLines(line))[0].Detail.Loose; got != loose {
			t.Errorf("%s\nis loose: %t, want %t", line, got, loose)
		}
	}
}

func TestTracebacksAreUnderstood(t *testing.T) {
	for line, want := range map[string]int64{
		"java.io.IOException: torn":                   1,
		"\tat sky.Kite.fly(Kite.java:4) ~[sky.jar:1]": 1,
		"\t... 4 more":                                1,
		"Traceback (most recent call last):":          1,
		`  File "/app/kite.py", line 4, in fly`:       1,
		"at noon (or later)":                          0,
		"Error: torn":                                 0,
	} {
		if got := parseLines(line).Batch().Sources[0].Understood; got != want {
			t.Errorf("%q: understood %d lines, want %d", line, got, want)
		}
	}
}

func FuzzFrameworks(f *testing.F) {
	for _, shape := range frameworkShapes {
		f.Add(shape.line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		sameWithPatterns(t, nil, []string{line, strings.ReplaceAll(line, "red", "blue"), strings.ReplaceAll(line, "12", "7")})
	})
}
