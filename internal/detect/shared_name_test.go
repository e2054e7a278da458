package detect_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestErrorStaysOffAnotherOperatorsObjectOfTheSameName(t *testing.T) {
	tree := logtest.Object{Kind: "Tree", Namespace: "north", Name: "main"}
	hedge := logtest.Object{Kind: "Hedge", Namespace: "north", Name: "main"}
	exists := func(log *logtest.Log, o logtest.Object) { log.Status(o, logtest.Condition("Ready=True", 0, "")) }
	managedBy := func(name string) func(*logtest.Log) {
		return func(log *logtest.Log) {
			log.Snapshot(tree, model.Snapshot{Managers: []model.Manager{{Name: name, Status: true, Time: logtest.At(0)}}})
		}
	}
	for name, test := range map[string]struct {
		write func(*logtest.Log)
		want  string
	}{
		"another operator's object": {func(log *logtest.Log) { log.Pod("pruner", 0).Succeed(0, tree) }, "north/main"},
		"with a snapshot of it": {func(log *logtest.Log) {
			log.Pod("pruner", 0).Succeed(0, tree)
			exists(log, tree)
		}, "north/main"},
		"whose kind its lines only suggest": {func(log *logtest.Log) {
			log.Pod("pruner", 0).Line(0, "info", "Reconciling Tree", "namespace", "north", "name", "main")
		}, "north/main"},
		"beside an object of the kind that it is named for": {func(log *logtest.Log) {
			log.Pod("pruner", 0).Succeed(0, tree)
			exists(log, tree)
			exists(log, logtest.Object{Kind: "Trim", Namespace: "north", Name: "main"})
		}, "Trim north/main"},
		"that only the audit log shows":       {func(log *logtest.Log) { log.Pod("pruner", 0).Client().Update(0, tree) }, "north/main"},
		"whose status another program writes": {managedBy("pruner-operator"), "north/main"},
		"whose status it writes itself":       {managedBy("trimmer-operator"), "Tree north/main"},
		"whose field manager could be anyone": {managedBy("manager"), "north/main"},
		"beside one that it loses a write to": {func(log *logtest.Log) {
			exists(log, tree)
			log.Pod("trimmer", 0).Client().Lose(0, hedge)
		}, "hedges north/main"},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			test.write(log)
			logtest.Every(time.Minute, 0, 5*time.Minute, func(at time.Duration) {
				log.Pod("trimmer", 0).Line(at, "error", "Error syncing", "key", "north/main", "error", "the shears are blunt")
			})
			var got []string
			for _, incident := range logtest.Analyse(t, log).Incidents {
				if incident.Type == "error-loop" {
					got = append(got, incident.Object.String())
				}
			}
			logtest.Expect(t, []string{test.want}, got)
		})
	}
}

func TestErrorJoinsASnapshotUnlessItsControllerIsAnotherKinds(t *testing.T) {
	for controller, want := range map[string]string{"tree-controller": "Tree north/main", "hedge-controller": "north/main"} {
		log := &logtest.Log{}
		log.Snapshot(logtest.Object{Kind: "Tree", Namespace: "north", Name: "main"}, model.Snapshot{})
		logtest.Every(time.Minute, 0, 5*time.Minute, func(at time.Duration) {
			log.Pod("trimmer", 0).Line(at, "error", "Reconciler error", "controller", controller, "request", "north/main", "error", "no shears")
		})
		logtest.Expect(t, want, logtest.Analyse(t, log).Incidents[0].Object.String())
	}
}

func TestErrorOfOneBuiltInControllerStaysOffAnothersObject(t *testing.T) {
	body := `I0504 12:00:00.000000 1 deployment_controller.go:5] "Error syncing deployment" logger="deployment-controller" deployment="north/main" err="quota"
I0504 12:00:01.000000 1 endpointslice_controller.go:3] "Error syncing endpoint slices for service, retrying" logger="endpointslice-controller" key="north/main" err="denied"
`
	found := detect.Analyse("test", []model.Batch{logtest.Parse(t, []byte(body))}, rules.Defaults())
	for _, object := range found.Objects {
		logtest.Expect(t, int64(1), object.Failures)
	}
	logtest.Expect(t, 2, len(found.Objects))
}
