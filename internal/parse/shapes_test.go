package parse_test

import (
	"fmt"
	"testing"
)

const (
	klogInfo  = "I0601 12:00:00.000100       1 worker.go:12] "
	klogError = "E0601 12:00:00.000100       1 worker.go:12] "
	logrus    = `time="2025-06-01T12:00:00Z" level=info `
	goLog     = "2025/06/01 12:00:00 "
	kiteEvent = `Event(v1.ObjectReference{Kind:"Kite", Namespace:"beach", Name:"red", UID:"u", APIVersion:"sky.test/v1", FieldPath:""}): `
)

var (
	stale    = rejection("kites.sky.test", "red")
	stalePod = rejection("pods", "tail")
)

// shapes gives lines as operators write them, each with its summary.
var shapes = []struct{ line, want string }{
	// Kubernetes' own controllers, and other work queues.
	{klogInfo + `"Started syncing deployment" deployment="beach/red"`, "start Deployment beach/red"},
	{klogInfo + `"Finished syncing statefulset" key="beach/red"`, "end StatefulSet beach/red"},
	{klogError + `"Error syncing pod, skipping" err="no wind" pod="beach/red"`, "failure Pod beach/red"},
	{klogError + `"Error syncing service" err="no wind" key="beach/red"`, "error ? beach/red"},
	{klogError + `"re-queuing after an error" err="no wind" key="beach/red"`, "failure ? beach/red"},
	{klogInfo + `Starting processing key: "beach/red"`, "start ? beach/red"},
	{klogError + "\"Reconciler error\" err=<\n\tno wind\n\tno string\n > controllerKind=\"Kite\" namespace=\"beach\" name=\"red\"", "failure Kite beach/red"},

	// A clock with no date.
	{`3:04PM INF fly.go:9 > Reconciling controller=kite namespace=beach name=red`, "start ? beach/red"},
	{`Jun  1 15:04:05.000 ERR Reconciler error controller=kite namespace=beach name=red`, "failure ? beach/red"},
	{`at 15:04 error syncing namespace=beach name=red`, ""},

	// A verb on either side of the word for a pass.
	{jsonLine("info", "Performing reconciliation", requestKeys), "start ? beach/red"},
	{jsonLine("info", "Attempting to reconcile Service", requestKeys), ""},
	{jsonLine("info", "Reconcile request received", requestKeys), "start ? beach/red"},
	{jsonLine("info", "Leaving Reconcile", requestKeys), "end ? beach/red"},
	{jsonLine("info", "Successfully completed the reconciliation", requestKeys), "success ? beach/red"},

	// The object in the message.
	{klogInfo + `Started syncing kite "beach/red" (2025-06-01 12:00:00 +0000 UTC)`, "start ? beach/red"},
	{klogInfo + `Finished syncing kite "beach/red" (1.2ms)`, "end ? beach/red"},
	{klogInfo + `Successfully synced 'beach/red'`, "success ? beach/red"},
	{klogInfo + `Reconciling Kite beach/red`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite: beach/red`, "start Kite beach/red"},
	{klogInfo + `Reconciling for Kite beach/red`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite "red"`, "start Kite ?/red"},
	{klogInfo + `Reconciling Kite red in namespace beach`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite(beach/red)`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite/red.beach`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite.sky.test beach/red`, "start Kite beach/red"},
	{klogInfo + `Reconciling Kite beach/red finished in 2s`, "end Kite beach/red"},
	{klogInfo + `[beach/red] Reconciling`, "start ? beach/red"},
	{klogInfo + `=== Reconciling Kite [beach/red]`, "start Kite beach/red"},
	{klogInfo + `Processing Kite beach/red`, "maybe-start Kite beach/red"},
	{klogInfo + `Reconciling Kite name=red namespace=beach`, "maybe-start ~Kite beach/red"},
	{klogError + `error syncing 'beach/red': no wind, requeuing`, "failure ? beach/red"},
	{klogError + `Sync "beach/red" failed with no wind`, "failure ? beach/red"},
	{klogError + `Dropping kite "beach/red" out of the queue: no wind`, "terminal ? beach/red"},
	{klogError + `Kite beach/red did not fly, will retry: no wind`, "failure Kite beach/red"},
	{klogError + `"Unhandled Error" err="error syncing 'beach/red': no wind" logger="UnhandledError"`, "failure ? beach/red"},
	{goLog + `[ERROR] error syncing 'red': handler fly: no wind, requeuing`, "failure ? ?/red"},
	{goLog + `error syncing 'beach/red': no wind`, "failure ? beach/red"},
	{`2025-06-01 12:00:00.1 E | kite-controller: failed to reconcile Kite "beach/red". no wind`, "failure Kite beach/red"},
	{`Updating beach/red`, "start ? beach/red"},
	{`Error updating beach/red, will retry: no wind`, "failure ? beach/red"},
	{`Error updating beach/red, giving up: no wind`, "terminal ? beach/red"},
	{`2025-06-01 12:00:00 INFO  Loop:9 - Reconciliation #4(timer) Kite(beach/red): reconciled`, "step Kite beach/red"},
	{klogInfo + `beach/red: reconciling Kite`, "maybe-start ~Kite beach/red"},
	{klogInfo + `Kite beach/red has been reconciled`, "success Kite beach/red"},
	{klogInfo + `Started syncing deployment "beach/red"`, "start Deployment beach/red"},

	// The object under keys.
	{jsonLine("info", "Kite reconciled successfully", kiteKeys), "success Kite.sky.test beach/red"},
	{jsonLine("info", "Kite reconciliation started", kiteKeys), "start Kite.sky.test beach/red"},
	{jsonLine("info", "Service reconciled", kiteKeys), "step Kite.sky.test beach/red"},
	{jsonLine("info", "Not yet reconciled", kiteKeys), "step Kite.sky.test beach/red"},
	{jsonLine("info", "Reconciling Kite", `"club":"beach/flyers","kite":"beach/red"`), "start Kite beach/red"},
	{jsonLine("info", "Reconciling", `"KiteName":"beach/red"`), "start ~Kite beach/red"},
	{jsonLine("info", "Reconciling", `"controller":"KiteReconciler","request":"beach/red"`), "start ~Kite beach/red"},
	{klogInfo + `"Started syncing kite" kite="beach/red" startTime="now"`, "start ? beach/red"},
	{klogInfo + `"Successfully synced" objectName="beach/red"`, "success ? beach/red"},
	{klogError + `"Error syncing; requeuing for later retry" err="no" objectReference="beach/red"`, "failure ? beach/red"},
	{klogInfo + `"Reconciling" controller="kite" controllerKind="Kite" Kite="beach/red" reconcileID=5f-1`, "start Kite beach/red"},
	{klogInfo + `"Reconciling" reconciler group="sky.test" reconciler kind="Kite" name="red" namespace="beach"`, "start Kite.sky.test beach/red"},
	{klogInfo + `"sky/kites: syncing item" key="beach/red"`, "start ? beach/red"},
	{klogInfo + `"syncing item" key="west"`, "start ? ?/west"},
	{klogInfo + `controllers/Kite "msg"="Reconciling" "kite"={"name"="red" "namespace"="beach"}`, "start Kite beach/red"},
	{klogInfo + `controllers/Kite "level"=1 "msg"="Reconciling" "kite"={"Namespace":"beach","Name":"red"}`, "start Kite beach/red"},
	{klogInfo + `controllers/Kite/namespace=beach/kite=red "msg"="Reconciling"`, "start Kite beach/red"},
	{`{"ts":1748779200000.5,"caller":"a/b.go:1","msg":"No wind","err":"calm",` + kitePass + `}`, "error Kite.sky.test beach/red"},
	{logrus + `msg="Started syncing kite" kite=red namespace=beach generation=4`, "start ? beach/red"},
	{logrus + `msg="Reconciliation completed" kite=red namespace=beach time_ms=4.1`, "end ? beach/red"},
	{logrus + `msg="Refreshing app status (spec changed)" application=beach/red dest-namespace=dune`, "start ? beach/red"},
	{logrus + `msg="Processing workflow" namespace=beach workflow=red`, "maybe-start ? beach/red"},
	{logrus + `msg="syncing of the cluster started" cluster-name=beach/red pkg=controller worker=1`, "start ? beach/red"},
	{logrus + `msg="Reconciling" kite-name=red kite-ns=beach`, "start ? beach/red"},
	{logrus + `msg="Reconciling" selflink=/apis/sky.test/v1/namespaces/beach/kites/red`, "start ? beach/red"},
	{logrus + `msg="Reconciling" resource=beach:kite/red`, "start ? beach/red"},
	{logrus + `msg="Reconciling" Kite="{red beach}"`, "start ~Kite beach/red"},
	{logrus + `msg="Reconciling" gvk="sky.test/v1, Kind=Kite" name=red namespace=beach`, "start Kite.sky.test beach/red"},
	{`level=info ts=2025-06-01T12:00:00.1Z caller=o.go:1 component=kiteoperator msg="sync kite" key=beach/red`, "start ? beach/red"},
	{goLog + `INFO Reconciling Kite controller=kite namespace=beach name=red`, "start Kite beach/red"},
	{`{"level":"info","logger":"controllers.Kite","start reconcile":"beach/red"}`, "start Kite beach/red"},
	{jsonLine("info", "done", `"logger":"controllers.Kite","kite":"beach/red"`), "end Kite beach/red"},
	{jsonLine("debug", "> r.Sync", `"kind":"Kite","namespace":"beach","name":"red"`), "start Kite beach/red"},
	{jsonLine("info", "Starting reconciliation run", `"logger":"kite-controller","iteration":3,"namespace":"beach","kt_name":"red"`), "start ? beach/red"},
	{jsonLine("info", "Reconcile succeeded", `"knative.dev/kind":"sky.test.Kite","knative.dev/key":"beach/red"`), "success Kite.sky.test beach/red"},
	{jsonLine("info", "Reconciling failed strings", kiteKeys), "maybe-start Kite.sky.test beach/red"},
	{jsonLine("info", "Not ready, will retry", kiteKeys), "step Kite.sky.test beach/red"},
	{jsonLine("error", "No wind: GET x giving up after 3 attempts", kiteKeys), "error Kite.sky.test beach/red"},
	{klogError + `"Observed a panic" panic="nil map" controller="kite" namespace="beach" name="red"`, "panic ? beach/red"},

	// Kubernetes events.
	{kiteEvent + `type: 'Normal' reason: 'Flown' Kite flown successfully`, "achieved Kite.sky.test beach/red"},
	{klogInfo + kiteEvent + `type: 'Normal' reason: 'Waiting' Reconciling`, "step Kite.sky.test beach/red"},
	{kiteEvent + `type: 'Warning' reason: 'Torn' Failed to reconcile, giving up`, "step Kite.sky.test beach/red"},
	{kiteEvent + `type: 'Warning' reason: 'Stale' ` + stalePod, "step Kite.sky.test beach/red; conflict Pod beach/tail"},
	{klogInfo + `"Event occurred" object="beach/red" kind="Kite" apiVersion="sky.test/v1" type="Normal" reason="SuccessfulLaunch" message="Up"`,
		"achieved Kite.sky.test beach/red"},

	// Conflicts.
	{`Error updating beach/red, giving up: ` + stale, "conflict kites.sky.test beach/red; terminal ? beach/red"},
	{klogError + `Pass over "beach/red" stopped: ` + stalePod, "conflict Pod beach/tail"},
	{klogError + `cannot save the tail in namespace "beach": ` + stalePod, "conflict Pod beach/tail"},
	{klogError + `cannot read/write pod/tail of apps/v1 on 1/2: ` + stalePod, "conflict Pod ?/tail"},
	{`PUT https://api.test/apis/sky.test/v1/namespaces/beach/kites/red/status. ` + stale, "conflict kites.sky.test beach/red"},
	{`cannot apply Kite.v1.sky.test/red.beach: ` + stale, "conflict kites.sky.test beach/red"},
	{logrus + fmt.Sprintf(`msg=%q targetNamespace=beach pod_namespace=ops`, stalePod), "conflict Pod beach/tail"},
	{klogError + "\"Not saved\" err=<\n\t" + stalePod + "\n > controller=\"kite\" namespace=\"beach\" name=\"red\"",
		"error ? beach/red; conflict Pod beach/tail"},

	// Lines that only look like a pass.
	{klogInfo + `Reconciling existing Secret beach/red-key`, ""},
	{klogInfo + `reconciling (apps/v1, Kind=Deployment) beach/red`, ""},
	{klogInfo + `Reconciling due to a change in beach/red`, ""},
	{klogInfo + `Reconciling config map beach/red-key`, ""},
	{klogInfo + `Successfully reconciled Service beach/red-tail`, ""},
	{klogInfo + `reconciling box kite in namespace "beach"`, ""},
	{klogError + `Failed to reconcile: secrets "key" not found`, "sign (operator) ?/kites"},
	{klogError + `Failed to reconcile Kite because "key" is gone`, "sign (operator) ?/kites"},
	{jsonLine("info", "Reconciling Winch beach/w1", `"logger":"controllers.Kite"`), ""},
	{jsonLine("info", "Reconciling Job", `"logger":"controllers.Kite","Job.Namespace":"beach","Job.Name":"j"`), ""},
	{klogInfo + `Enqueued beach/red`, ""},
	{klogInfo + `Processing object: red`, ""},
	{klogInfo + `Starting Kite controller`, ""},
	{klogInfo + `"starting kite controller" logger="kite.controller" platform="linux/amd64"`, ""},
	{klogError + `Failed to watch *v1.Kite: i/o timeout, retrying`, "sign (operator) ?/kites"},
	{klogError + `error retrieving resource lock ops/kites: timeout`, "sign (operator) ?/kites"},
	{goLog + `Processing uploads/cat.jpg`, ""},
	{goLog + `Updating docs/index.html from the mirror`, ""},
	{goLog + `Syncing mailbox "inbox"`, ""},
	{logrus + `msg="request done" path=a/b user=ann namespace=beach`, ""},
}

func TestShapes(t *testing.T) {
	for _, shape := range shapes {
		if got := summary(parseLines(shape.line)); got != shape.want {
			t.Errorf("%s\n got %q\nwant %q", shape.line, got, shape.want)
		}
	}
}
