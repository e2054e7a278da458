package objects

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	clocktest "k8s.io/utils/clock/testing"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

const (
	allKilns     = "/apis/pottery.test/v1/kilns"
	defaultKilns = "/apis/pottery.test/v1/namespaces/default/kilns"
)

// scanning is a scan of a server with aggregated discovery, where every custom resource has one object.
type scanning struct {
	t       *testing.T
	clock   *clocktest.FakeClock
	unseen  unseen.List
	stop    func()
	records []snapshot.Record

	mu        sync.Mutex
	resources []string
	// refusals are status codes, by path.
	refusals map[string]int
	// requests are paths, with "watch " before those of watches.
	requests []string
}

func (s *scanning) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := r.URL.Path
	if r.FormValue("watch") == "true" {
		request = "watch " + request
	}
	s.mu.Lock()
	resources, code := slices.Clone(s.resources), s.refusals[r.URL.Path]
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	switch {
	case code != 0:
		w.WriteHeader(code)
		fmt.Fprint(w, failure(code, http.StatusText(code)))
	case request == "/api" || request == "/api/v1":
		fmt.Fprint(w, discovery[request])
	case request == "/apis":
		for i, name := range resources {
			resources[i] = fmt.Sprintf(`{"resource":%q,"scope":"Namespaced","verbs":["list","watch"]}`, name)
		}
		fmt.Fprintf(w, `{"items":[{"metadata":{"name":"pottery.test"},"versions":[{"version":"v1","resources":[%s]}]},
			{"metadata":{"name":"mirror.test"},"versions":[{"version":"v1","resources":[%[1]s]}]},
			{"metadata":{"name":"metrics.test"},"versions":[{"version":"v1","freshness":"Stale"}]}]}`, strings.Join(resources, ","))
	case strings.HasSuffix(request, "/apiservices"):
		fmt.Fprint(w, `{"items":[{"spec":{"group":"mirror.test","version":"v1","service":{}}}]}`)
	case request == r.URL.Path:
		fmt.Fprintf(w, `{"items":[%s]}`, kiln(path.Base(request), "1", "glazer", "True", 1))
	default:
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func startScan(t *testing.T, namespace string, refusals map[string]int, resources ...string) *scanning {
	s := &scanning{t: t, clock: clocktest.NewFakeClock(paceStart), refusals: refusals, resources: resources}
	server := &apiServer{Server: httptest.NewServer(s), t: t}
	t.Cleanup(server.Close)
	client, err := apiserver.Connect(t.Context(), apiserver.Options{Kubeconfig: server.kubeconfig()})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		err := Scan(ctx, client, Options{Namespace: namespace, Unseen: &s.unseen, Clock: s.clock}, func(r *intake.Record) {
			record, err := snapshot.ReadLine(r.Text)
			if err != nil || r.Time == 0 {
				t.Errorf("emitted %+v: %v", r, err)
			}
			s.records = append(s.records, record)
		})
		if err != nil {
			t.Error(err)
		}
	})
	s.stop = func() { cancel(); running.Wait() }
	t.Cleanup(s.stop)
	return s
}

func (s *scanning) asked(request string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.requests, request)
}

func (s *scanning) says(words string) bool {
	return strings.Contains(strings.Join(s.unseen.Sentences(), " "), words)
}

// tickUntil lets the scan's time pass until something holds.
func (s *scanning) tickUntil(holds func() bool) {
	until(func() bool { s.clock.Step(tick); return holds() })
}

func until(holds func() bool) {
	for !holds() {
		runtime.Gosched()
	}
}

func TestAScanPicksUpNewResourcesAndLeavesOutOthers(t *testing.T) {
	s := startScan(t, "", nil, "kilns")
	until(func() bool { return s.asked("watch " + allKilns) })
	s.mu.Lock()
	s.resources = []string{"wheels"}
	s.mu.Unlock()
	s.tickUntil(func() bool { return s.asked("watch /apis/pottery.test/v1/wheels") })
	s.stop()
	if len(s.records) != 2 || s.says(".") || s.asked("/api/v1/secrets") || s.asked("/apis/mirror.test/v1/kilns") {
		t.Errorf("emitted %+v, and said %q", s.records, s.unseen.Sentences())
	}
}

func TestADeniedResourceIsWatchedInOneNamespaceUntilItIsAllowed(t *testing.T) {
	s := startScan(t, "", map[string]int{allKilns: http.StatusForbidden}, "kilns")
	until(func() bool {
		return s.says("May not list kilns.pottery.test across the cluster") && s.says("except in namespace default")
	})
	s.mu.Lock()
	s.refusals = nil
	s.mu.Unlock()
	s.clock.Step(deniedRetry)
	until(func() bool { return !s.says("May not") })
	if !s.asked("watch "+defaultKilns) || !s.asked("watch "+allKilns) {
		t.Error("a watch is missing")
	}
}

func TestAFailingResourceIsNamedAndHoldsUpNoOther(t *testing.T) {
	s := startScan(t, "default", map[string]int{defaultKilns: http.StatusInternalServerError}, "kilns", "wheels")
	s.tickUntil(func() bool {
		return s.says("Changes to kilns.pottery.test go unseen") && s.asked("watch /apis/pottery.test/v1/namespaces/default/wheels")
	})
	s.stop()
	if len(s.records) != 1 || s.records[0].Key.Name != "wheels" || s.asked(allKilns) {
		t.Errorf("emitted %+v", s.records)
	}
}

func TestAListOfOneNamespaceDeletesNothingElsewhere(t *testing.T) {
	o := listed(version("False", 1))
	o.takeDue(paceStart, false)
	o.setNamespace("default")
	o.BeginList()
	o.EndList()
	if lines := o.takeDue(paceStart.Add(longestRepeat), false); len(lines) != 0 {
		t.Errorf("sent %q", lines)
	}
}

func TestAListThatRepeatsAnObjectIsNoWrite(t *testing.T) {
	o := listed(version("True", 1))
	for range 2 {
		o.BeginList()
		o.Put(version("True", 2))
		o.EndList()
	}
	record, err := snapshot.ReadLine(o.takeDue(paceStart, false)[0])
	if err != nil || record.Snapshot.Writes.Count != 1 || !o.health().behind {
		t.Errorf("got %+v, %+v, %v", record.Snapshot.Writes, o.health(), err)
	}
}

func TestObjectsBeyondTheLimitAreLeftOut(t *testing.T) {
	o := listed(version("True", 1))
	o.memory.limit = 1
	o.Put([]byte(kiln("small", "2", "glazer", "True", 2)))
	if h := o.health(); !h.full || h.objects != 1 {
		t.Errorf("got %+v", h)
	}
}

func TestAnEventGivesAChildItsOwner(t *testing.T) {
	o := listed([]byte(`{"apiVersion":"v1","kind":"Event","metadata":{"name":"e"},"type":"Normal","reason":"Progressing",`+
		`"message":"Kiln/yard/big configured","involvedObject":{"kind":"Studio","namespace":"hq","name":"north"}}`), version("True", 1))
	record, err := snapshot.ReadLine(o.takeDue(paceStart, false)[0])
	if owner := record.Snapshot.Owner; err != nil || owner == nil || owner.Namespace != "hq" || owner.Name != "north" {
		t.Errorf("got %+v, %v", owner, err)
	}
}
