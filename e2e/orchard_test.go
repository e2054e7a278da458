package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

const (
	orchardNamespace = "valley"
	stationSecret    = "hilltop-login"
	orchardUser      = "system:serviceaccount:orchard-system:orchard-operator"
	saverUser        = "system:serviceaccount:energy-system:energy-saver"
)

// orchard is a real cluster with both operators of ./orchard, whose evidence goes to a server.
type orchard struct {
	t        *testing.T
	cluster  *harness.Cluster
	client   client.Client
	server   *harness.Server
	operator *harness.Process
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
	program := loopwatch.BuildCommand(t, "./orchard")
	scheme, kinds := api.Types()
	o := &orchard{t: t, cluster: loopwatch.StartCluster(t, kinds...), server: loopwatch.StartServer(t, serverFlags...)}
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
	o.operator = o.startOperator(program, orchardUser, "6d8f7c9b54-x2lqp")
	o.startOperator(program, saverUser, "7b5c4d6f98-r7wzn")
	return o
}

func (o *orchard) startOperator(program, user, podSuffix string) *harness.Process {
	namespace, name, _ := strings.Cut(strings.TrimPrefix(user, "system:serviceaccount:"), ":")
	process := harness.Start(o.t, []string{"TZ=UTC"}, program, "--as", name, "--kubeconfig", o.cluster.Kubeconfig(user))
	process.AwaitOutput("Starting workers")
	from := pod{name + "-" + podSuffix, namespace, "manager", "registry.example.com/" + name + ":v1.4.0"}
	o.feeds = append(o.feeds, &feed{source: "logs", read: func() ([]byte, error) { return []byte(process.Output()), nil }, wrap: from.record})
	return process
}

// watch runs loopwatch's watch on every kind.
func (o *orchard) watch(serverURL string) {
	harness.Start(o.t, nil, loopwatch.Ingest, "--watch", strings.Join(o.resources, ","),
		"--server", serverURL, "--cluster", cluster, "--kubeconfig", o.cluster.Kubeconfig("loopwatch"))
}

// plant creates the objects, and the station's Secret once the operator has given up on it.
func (o *orchard) plant() {
	o.create(
		object[api.Irrigator]("north-field", api.Spec{}),
		object[api.Greenhouse]("seedlings", api.Spec{Celsius: 20}),
		object[api.WeatherStation]("hilltop", api.Spec{SecretName: stationSecret}),
		object[api.Harvest]("early-apples", api.Spec{}),
		object[api.Beehive]("meadow", api.Spec{}),
		object[api.Sprayer]("west-rows", api.Spec{Variety: "pear"}),

		object[api.Sprayer]("east-rows", api.Spec{Variety: "pear/comice"}),
		object[api.Tree]("windbreak", api.Spec{}),
		object[api.Tree]("old-oak", api.Spec{}),
		object[api.Tree]("row-1", api.Spec{Variety: "bramley"}),
		object[api.Tree]("row-2", api.Spec{Variety: "russet"}),
	)
	o.operator.AwaitOutput("terminal error")
	o.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: orchardNamespace, Name: stationSecret}})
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

// record wraps a line as Fluent Bit does. The line's own time stands in for the runtime's.
func (p pod) record(line []byte) ([]byte, error) {
	var entry struct {
		Time time.Time `json:"ts"`
	}
	if err := json.Unmarshal(line, &entry); err != nil || entry.Time.IsZero() {
		return nil, errors.Join(fmt.Errorf("not a zap line: %q", line), err)
	}
	text, err := json.Marshal(struct {
		Time   time.Time `json:"time"`
		Stream string    `json:"stream"`
		Log    string    `json:"log"`
		Pod    pod       `json:"kubernetes"`
	}{entry.Time, "stderr", string(bytes.TrimSpace(line)), p})
	return append(text, '\n'), err
}
