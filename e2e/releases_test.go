package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

func TestARollingUpdateIsNoRegressionAndARollbackIs(t *testing.T) {
	t.Parallel()
	scheme, kinds := api.Types()
	o := &orchard{
		t: t, cluster: loopwatch.StartCluster(t, kinds...), server: loopwatch.StartServer(t, "--config", "testdata/impatient.yaml"),
		program: loopwatch.BuildCommand(t, "./orchard"),
	}
	var err error
	if o.client, err = client.New(o.cluster.Admin, client.Options{Scheme: scheme}); err != nil {
		t.Fatal(err)
	}
	o.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: orchardNamespace}}, object[api.Irrigator]("north-field", api.Spec{}))
	start := func(release, suffix, tag string) *harness.Process {
		process := harness.Start(t, []string{"TZ=UTC"}, o.program, "--as", release, "--kubeconfig", o.cluster.Kubeconfig(orchardUser))
		from := pod{"sprinkler-" + suffix, "orchard-system", "manager", "sprinkler:" + tag}
		o.feeds = append(o.feeds, &feed{source: "logs", read: func() ([]byte, error) { return []byte(process.Output()), nil }, wrap: from.record})
		process.AwaitOutput("to acquire leader lease")
		return process
	}
	var problem struct {
		ID        string                  `json:"id"`
		Count     int                     `json:"count"`
		GoneSince *struct{ Image string } `json:"gone_since"`
		Triage    struct{ State string }  `json:"triage"`
	}
	await := func(what string, holds func() bool) {
		t.Helper()
		o.await(what, func() error {
			problem.GoneSince = nil
			problems := struct{ Items []any }{[]any{&problem}}
			if getJSON(t, o.server, "/api/v1/problems?type=hot-loop", &problems); len(problems.Items) == 0 || !holds() {
				return fmt.Errorf("the problem is %+v", problem)
			}
			return nil
		})
	}

	old := start("sprinkler", "6d8f7c9b54-x2lqp", "v1")
	await("the loop", func() bool { return true })
	fixed := start("sprinkler-fixed", "7b5c4d6f98-r7wzn", "v2")
	before := problem.Count
	await("the loop to go on beside the waiting pod", func() bool { return problem.Count > before })
	response, err := http.Post(o.server.URL()+"/api/v1/problems/"+problem.ID+"/resolve", "application/json", strings.NewReader("{}"))
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("resolve: %v, %v", response, err)
	}
	before = problem.Count
	await("the old leader's last passes", func() bool { return problem.Count > before+20 })
	old.Stop()
	await("the fix to take over", func() bool { return problem.GoneSince != nil && problem.GoneSince.Image == "sprinkler:v2" })
	if problem.Triage.State != "resolved" {
		t.Fatalf("after the rolling update: %+v", problem)
	}

	start("sprinkler", "6d8f7c9b54-m4tkd", "v1")
	fixed.Stop()
	await("the rollback to regress", func() bool { return problem.Triage.State == "regressed" && problem.GoneSince == nil })
}
