package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

const (
	orchardNamespace = "valley"
	stationSecret    = "hilltop-login"
	orchardUser      = "system:serviceaccount:orchard-system:orchard-operator"
	saverUser        = "system:serviceaccount:energy-system:energy-saver"
	guardUser        = "system:serviceaccount:frost-system:frost-guard"
)

// orchard is a real cluster with the operators of ./orchard, whose evidence goes to a server.
type orchard struct {
	t        *testing.T
	cluster  *harness.Cluster
	client   client.Client
	server   *harness.Server
	operator *harness.Process
	guard    *harness.Process
	program  string
	feeds    []*feed
	// resources are the orchard's, as --watch takes them.
	resources []string
	// shipped, if set, sees what the server has taken.
	shipped func(source string, lines []byte)
}

// feed is a growing file of lines, of which sent bytes have been shipped.
type feed struct {
	source string
	read   func() ([]byte, error)
	wrap   func(line []byte) ([]byte, error)
	sent   int
}

func startOrchard(t *testing.T, serverFlags ...string) *orchard {
	scheme, kinds := api.Types()
	o := &orchard{t: t, cluster: loopwatch.StartCluster(t, kinds...), server: loopwatch.StartServer(t, serverFlags...)}
	o.program = loopwatch.BuildCommand(t, "./orchard")
	for _, kind := range kinds {
		o.resources = append(o.resources, kind.Name)
	}
	var err error
	if o.client, err = client.New(o.cluster.Admin, client.Options{Scheme: scheme}); err != nil {
		t.Fatal(err)
	}
	o.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: orchardNamespace}})
	o.feeds = []*feed{{
		source: "audit",
		read:   func() ([]byte, error) { return os.ReadFile(o.cluster.AuditLog) },
		wrap:   func(line []byte) ([]byte, error) { return line, nil },
	}}
	o.operator = o.startOperator(orchardUser, "6d8f7c9b54-x2lqp")
	saver := o.startOperator(saverUser, "7b5c4d6f98-r7wzn")
	o.startGuard()
	for _, process := range []*harness.Process{o.operator, saver, o.guard} {
		process.AwaitOutput("Starting workers")
	}
	return o
}

func (o *orchard) startGuard() { o.guard = o.startOperator(guardUser, "5f9d8b7c64-m4tkd") }

func (o *orchard) startOperator(user, podSuffix string) *harness.Process {
	namespace, name, _ := strings.Cut(strings.TrimPrefix(user, "system:serviceaccount:"), ":")
	process := harness.Start(o.t, []string{"TZ=UTC"}, o.program, "--as", name, "--kubeconfig", o.cluster.Kubeconfig(user))
	from := pod{name + "-" + podSuffix, namespace, "manager", "registry.example.com/" + name + ":v1.4.0"}
	o.feeds = append(o.feeds, &feed{source: "logs", read: func() ([]byte, error) { return []byte(process.Output()), nil }, wrap: from.record})
	return process
}

// watch runs loopwatch's watch on every kind.
func (o *orchard) watch(serverURL string) {
	harness.Start(o.t, nil, loopwatch.Ingest, "--watch", strings.Join(o.resources, ","),
		"--server", serverURL, "--cluster", cluster, "--kubeconfig", o.cluster.Kubeconfig("loopwatch"))
}

// plant creates the objects, and then sets off the bugs that need a second step.
func (o *orchard) plant() {
	cellar, heater := object[api.Cellar]("old-barn", api.Spec{}), object[api.Heater]("lower-slope", api.Spec{Burners: 2})
	o.create(
		object[api.Irrigator]("north-field", api.Spec{}),
		object[api.Greenhouse]("seedlings", api.Spec{Celsius: 20}),
		object[api.WeatherStation]("hilltop", api.Spec{SecretName: stationSecret}),
		object[api.Harvest]("early-apples", api.Spec{}),
		object[api.Beehive]("meadow", api.Spec{}),
		object[api.Sprayer]("west-rows", api.Spec{Variety: "pear"}),
		object[api.SoilProbe]("south-bed", api.Spec{}),
		object[api.Pump]("well", api.Spec{Pressure: 6}),
		cellar,
		heater,

		object[api.Sprayer]("east-rows", api.Spec{Variety: "pear/comice"}),
		object[api.Tree]("windbreak", api.Spec{}),
		object[api.Tree]("old-oak", api.Spec{}),
		object[api.Tree]("row-1", api.Spec{Variety: "bramley"}),
		object[api.Tree]("row-2", api.Spec{Variety: "russet"}),
	)
	o.operator.AwaitOutput("terminal error")
	o.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: orchardNamespace, Name: stationSecret}})

	o.awaitObject(cellar, "its finalizer", func() bool { return len(cellar.Finalizers) > 0 })
	if err := o.client.Delete(o.t.Context(), cellar); err != nil {
		o.t.Fatal(err)
	}

	// managedFields count whole seconds, so status that is written in the second of an edit passes for its answer.
	o.awaitObject(heater, "a status from an earlier second", func() bool {
		conditions := heater.Status.Conditions
		return len(conditions) > 0 && time.Since(conditions[0].LastTransitionTime.Time) > 2*time.Second
	})
	// Its name sorts first, so a restarted operator crashes before it gets to the other heater.
	o.create(object[api.Heater]("frost-hollow", api.Spec{}))
	o.guard.AwaitExit()
	o.edit(heater, `{"spec":{"burners":4}}`)
}

// awaitObject reads an object again until it has something.
func (o *orchard) awaitObject(object client.Object, what string, has func() bool) {
	o.t.Helper()
	o.await(object.GetName()+" to get "+what, func() error {
		err := o.client.Get(o.t.Context(), client.ObjectKeyFromObject(object), object)
		if err == nil && !has() {
			return fmt.Errorf("it is %+v", object)
		}
		return err
	})
}

func (o *orchard) edit(object client.Object, patch string) {
	o.t.Helper()
	if err := o.client.Patch(o.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("kubectl-patch")); err != nil {
		o.t.Fatal(err)
	}
}

func object[K any](name string, spec api.Spec) *api.Object[K] {
	return &api.Object[K]{ObjectMeta: metav1.ObjectMeta{Namespace: orchardNamespace, Name: name}, Spec: spec}
}

func (o *orchard) create(objects ...client.Object) {
	for _, object := range objects {
		if err := o.client.Create(o.t.Context(), object, client.FieldOwner("kubectl-create")); err != nil {
			o.t.Fatal(err)
		}
	}
}

// await ships new lines before each check.
func (o *orchard) await(what string, check func() error) {
	o.t.Helper()
	o.server.Await(what, func() error {
		for _, f := range o.feeds {
			if err := o.ship(f); err != nil {
				o.t.Fatalf("ship the %s: %v", f.source, err)
			}
		}
		return check()
	})
}

func (o *orchard) ship(f *feed) error {
	text, err := f.read()
	end := bytes.LastIndexByte(text, '\n') + 1
	if err != nil || end == f.sent {
		return err
	}
	var body []byte
	for line := range bytes.Lines(text[f.sent:end]) {
		wrapped, err := f.wrap(line)
		if err != nil {
			return err
		}
		body = append(body, wrapped...)
	}
	f.sent = end
	if o.shipped != nil {
		o.shipped(f.source, body)
	}
	return o.server.Post(cluster, body)
}

// pod is what Fluent Bit's kubernetes filter adds to a record.
type pod struct {
	Name      string `json:"pod_name"`
	Namespace string `json:"namespace_name"`
	Container string `json:"container_name"`
	Image     string `json:"container_image"`
}

// record wraps a line as Fluent Bit does. The line's own time stands in for the runtime's. The
// lines of a crash have none, and are dated as they are read.
func (p pod) record(line []byte) ([]byte, error) {
	var entry struct {
		Time time.Time `json:"ts"`
	}
	if json.Unmarshal(line, &entry) != nil {
		entry.Time = time.Now().UTC()
	}
	text, err := json.Marshal(struct {
		Time   time.Time `json:"time"`
		Stream string    `json:"stream"`
		Log    string    `json:"log"`
		Pod    pod       `json:"kubernetes"`
	}{entry.Time, "stderr", string(bytes.TrimSuffix(line, []byte("\n"))), p})
	return append(text, '\n'), err
}
