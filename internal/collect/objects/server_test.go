package objects

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var discovery = map[string]string{
	"/api": `{"versions":["v1"]}`,
	"/apis": `{"groups":[{"name":"pottery.test","versions":[{"version":"v1beta1"},{"version":"v1"}],"preferredVersion":{"version":"v1"}},
		{"name":"broken.test","versions":[{"version":"v1"}]}]}`,
	"/api/v1": `{"resources":[{"name":"secrets","kind":"Secret","shortNames":["hush"],"verbs":["list","watch"]},
		{"name":"bindings","kind":"Binding","verbs":["create"]}]}`,
	"/apis/pottery.test/v1": `{"resources":[{"name":"kilns/status","kind":"Kiln"},
		{"name":"kilns","singularName":"kiln","kind":"Kiln","shortNames":["kn"],"categories":["studio"],"namespaced":true,"verbs":["list","watch"]}]}`,
	"/apis/pottery.test/v1beta1": `{"resources":[{"name":"kilns","kind":"Kiln","namespaced":true,"verbs":["list","watch"]}]}`,
}

// apiServer serves Kilns in the namespace yard, and fails the test on anything but a GET.
type apiServer struct {
	*httptest.Server
	t *testing.T

	mu    sync.Mutex
	kilns map[string]string
	// events[i] made version i+1. A watch from before oldest has expired.
	events    []string
	oldest    int
	down      bool
	forbidden string
	changed   chan struct{}
}

func newAPIServer(t *testing.T) *apiServer {
	s := &apiServer{t: t, kilns: map[string]string{}, changed: make(chan struct{})}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *apiServer) kubeconfig() string {
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],"contexts":[{"name":"c","context":{"cluster":"c"}}]}`, s.URL)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// change runs edit as one step, and wakes the watches.
func (s *apiServer) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

func kiln(name, uid, manager, ready string, version int) string {
	return fmt.Sprintf(`{"apiVersion":"pottery.test/v1","kind":"Kiln","metadata":{"namespace":"yard","name":%q,"uid":%q,"resourceVersion":"%d","generation":%[3]d,
		"managedFields":[{"manager":%[4]q,"time":"2026-03-02T09:00:00Z","fieldsV1":{"f:spec":{"f:glaze":{}}}}]},
		"spec":{"glaze":%[4]q},"status":{"conditions":[{"type":"Ready","status":%[5]q}]}}`, name, uid, version, manager, ready)
}

func (s *apiServer) put(name, uid, manager string) {
	s.change(func() {
		s.kilns[name] = kiln(name, uid, manager, "True", len(s.events)+1)
		s.events = append(s.events, `{"type":"MODIFIED","object":`+s.kilns[name]+`}`)
	})
}

func (s *apiServer) remove(name string) {
	s.change(func() {
		delete(s.kilns, name)
		s.events = append(s.events, `{"type":"DELETED","object":`+kiln(name, "", "", "", len(s.events)+1)+`}`)
	})
}

func failure(code int, reason string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"message":%[2]q}`, code, reason)
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "secrets") {
		s.t.Errorf("got %s %s", r.Method, r.URL)
	}
	w.Header().Set("Content-Type", "application/json")
	verb := "list"
	if r.FormValue("watch") == "true" {
		verb = "watch"
	}
	s.mu.Lock()
	down, forbidden := s.down, s.forbidden
	list := fmt.Sprintf(`{"apiVersion":"pottery.test/v1","kind":"KilnList","metadata":{"resourceVersion":"%d"},"items":[%s]}`,
		len(s.events), strings.Join(slices.Collect(maps.Values(s.kilns)), ","))
	s.mu.Unlock()
	switch {
	case discovery[r.URL.Path] != "":
		fmt.Fprint(w, discovery[r.URL.Path])
	case down || r.URL.Path != "/apis/pottery.test/v1/namespaces/yard/kilns":
		w.WriteHeader(http.StatusServiceUnavailable)
	case verb == forbidden:
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, failure(http.StatusForbidden, "Forbidden"))
	case verb == "list":
		fmt.Fprint(w, list)
	default:
		s.stream(w, r)
	}
}

func (s *apiServer) stream(w http.ResponseWriter, r *http.Request) {
	for from, _ := strconv.Atoi(r.FormValue("resourceVersion")); ; {
		s.mu.Lock()
		events, expired, down, changed := s.events[from:], from < s.oldest, s.down, s.changed
		s.mu.Unlock()
		if down {
			panic(http.ErrAbortHandler)
		}
		if expired {
			fmt.Fprintf(w, `{"type":"ERROR","object":%s}`, failure(http.StatusGone, "Expired"))
			return
		}
		fmt.Fprintln(w, strings.Join(events, "\n"))
		from += len(events)
		w.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
