package operators

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// fakeCluster serves lists, and sends podEvents on the watch of pods.
type fakeCluster struct {
	entries []entry
	// byName, if set, is what a list of one Lease gives.
	byName    []entry
	denies    func(path string) bool
	podEvents chan string
	now       time.Time
}

func (c *fakeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	entries, resource := c.entries, path.Base(r.URL.Path)
	if c.byName != nil && strings.HasPrefix(r.FormValue("fieldSelector"), "metadata.name=") {
		entries = c.byName
	}
	switch {
	case resource == "api":
		fmt.Fprint(w, `{"versions":["v1"]}`)
	case c.denies != nil && c.denies(r.URL.Path):
		http.Error(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403}`, http.StatusForbidden)
	case r.FormValue("watch") != "":
		var events chan string
		if resource == "pods" {
			events = c.podEvents
		}
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case event := <-events:
				fmt.Fprintln(w, resolve(event, c.now))
			case <-r.Context().Done():
				return
			}
		}
	default:
		var items []string
		for _, e := range entries {
			if e.resource == resource {
				items = append(items, resolve(e.json, c.now))
			}
		}
		fmt.Fprintf(w, `{"kind":"List","apiVersion":"v1","metadata":{"resourceVersion":"1"},"items":[%s]}`, strings.Join(items, ","))
	}
}

type following struct {
	unseen     unseen.List
	containers chan []logs.Container
	statuses   chan operator.Record
}

func follow(t *testing.T, cluster *fakeCluster, named ...string) *following {
	t.Helper()
	t.Parallel()
	cluster.now, cluster.podEvents = time.Now(), make(chan string)
	server := httptest.NewServer(cluster)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],
		"contexts":[{"name":"c","context":{"cluster":"c","namespace":"ops"}}]}`, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := apiserver.Connect(t.Context(), apiserver.Options{Kubeconfig: kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	f := &following{containers: make(chan []logs.Container, 100), statuses: make(chan operator.Record, 100)}
	var running sync.WaitGroup
	running.Go(func() {
		err := Follow(t.Context(), client, Options{Named: named, Unseen: &f.unseen}, func(all []logs.Container) { f.containers <- all }, func(record *intake.Record) {
			status, err := operator.ReadLine(record.Text)
			if err != nil {
				t.Error(err)
			}
			f.statuses <- status
		})
		if err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return f
}

func await[T any](t *testing.T, from chan T, fits func(T) bool) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		select {
		case got := <-from:
			if fits(got) {
				return got
			}
		case <-ctx.Done():
			t.Fatal("it did not come")
		}
	}
}

func TestOperatorsAreFollowedAsTheyComeAndGo(t *testing.T) {
	cluster := &fakeCluster{}
	f := follow(t, cluster)
	send := func(kind, status string) {
		cluster.podEvents <- fmt.Sprintf(`{"type":%q,"object":%s}`, kind, podOf(podA, scaffolded+`,"resourceVersion":"2"`, "", status).json)
	}
	send("ADDED", running)
	logtest.Expect(t, []logs.Container{{Namespace: "ops", Pod: podA, Name: "manager", Labels: "control-plane=controller-manager", ID: "c://1", Running: true}},
		await(t, f.containers, func(all []logs.Container) bool { return len(all) > 0 }))
	await(t, f.statuses, func(s operator.Record) bool { return s.Working })
	logtest.Expect(t, 0, len(f.unseen.Sentences()))

	send("MODIFIED", looping)
	await(t, f.containers, func(all []logs.Container) bool { return all[0].Restarts == 11 })
	await(t, f.statuses, func(s operator.Record) bool { return s.Exit != nil && s.Exit.Delay == 5*time.Minute })

	send("DELETED", looping)
	await(t, f.containers, func(all []logs.Container) bool { return len(all) == 0 })
	await(t, f.statuses, func(s operator.Record) bool { return s.Removed && s.Workload == "pruner" })
}

func TestRightsInOneNamespaceGiveItsOperators(t *testing.T) {
	f := follow(t, &fakeCluster{
		entries: []entry{podOf(podA, "", "", running), leaseOf("l", podA+"_0b1c", "-20m")},
		denies:  func(path string) bool { return !strings.Contains(path, "/namespaces/ops/") },
	}, "absent")
	await(t, f.statuses, func(s operator.Record) bool { return s.Down != nil && s.Down.Lease == "ops/l" })
	for _, want := range []string{"pods", "leases", "--operator absent"} {
		if got := strings.Join(f.unseen.Sentences(), "\n"); !strings.Contains(got, want) {
			t.Errorf("nothing of %s in %s", want, got)
		}
	}
}

func TestAStalledWatchShowsNoDowntime(t *testing.T) {
	f := follow(t, &fakeCluster{
		entries: []entry{podOf(podA, "", "", running), leaseOf("l", podA+"_0b1c", "-20m"), podOf("saw-0", "", "", running), leaseOf("m", "saw-0", "-1s")},
		byName:  []entry{leaseOf("l", podA+"_0b1c", "-1s")},
	})
	// Statuses come in the order of their names.
	logtest.Expect(t, "saw", await(t, f.statuses, func(operator.Record) bool { return true }).Workload)
}

func TestABadNameIsRefused(t *testing.T) {
	for _, named := range []string{"", "ops/", "/pruner", "a/b/c", "Pruner"} {
		if err := Follow(t.Context(), nil, Options{Named: []string{named}}, nil, nil); err == nil {
			t.Errorf("no error for %q", named)
		}
	}
}
