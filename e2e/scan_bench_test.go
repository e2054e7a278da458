//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const (
	largeKinds, largeGroups, largeObjects = 300, 30, 20_000
	largeSettings                         = 30
	largeDomain                           = ".large.test"
)

// BenchmarkScan scans a large cluster. It reports when the last custom resource had been listed,
// which is when its watch begins, and the program's peak memory, its report included.
func BenchmarkScan(b *testing.B) {
	var kinds []*apiextensions.CustomResourceDefinition
	for i := range largeKinds {
		kinds = append(kinds, largeKind(i))
	}
	b.Run("stand-in", func(b *testing.B) { measureScan(b, largeStandIn(kinds)) })
	b.Run("kube-apiserver", func(b *testing.B) { measureScan(b, largeCluster(b, kinds)) })
}

// largeStandIn serves lists that are ready made, so that only the scan's own cost is measured.
func largeStandIn(kinds []*apiextensions.CustomResourceDefinition) http.Handler {
	const pageSize = 500
	var groups []string
	items := map[string][]string{}
	for _, kind := range kinds {
		groups = append(groups, fmt.Sprintf(`{"metadata":{"name":%q},"versions":[{"version":"v1","resources":[{"resource":%q,"scope":"Namespaced","verbs":["list","watch"]}]}]}`,
			kind.Spec.Group, kind.Spec.Names.Plural))
	}
	var owned []string
	for i := range largeSettings {
		owned = append(owned, fmt.Sprintf(`"f:setting%d":{}`, i))
	}
	managed := `,"namespace":"default","managedFields":[{"manager":"maker","operation":"Update","time":"2026-01-01T00:00:00Z",` +
		`"fieldsV1":{"f:spec":{` + strings.Join(owned, ",") + `},"f:status":{"f:conditions":{}}}}]`
	for n := range int64(largeObjects) {
		kind, object := largeObject(kinds, n+1, managed)
		items[kind.Names.Plural] = append(items[kind.Names.Plural], object)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api":
			fmt.Fprint(w, `{"versions":["v1"]}`)
		case r.URL.Path == "/apis":
			fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(groups, ","))
		case r.FormValue("watch") == "true":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			from, _ := strconv.Atoi(r.FormValue("continue")) // It is empty for the first page.
			page, next := items[path.Base(r.URL.Path)][from:], ""
			if len(page) > pageSize {
				page, next = page[:pageSize], strconv.Itoa(from+pageSize)
			}
			fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[%s]}`, next, strings.Join(page, ","))
		}
	})
}

// largeCluster starts a real API server, and returns a proxy to it.
func largeCluster(b *testing.B, kinds []*apiextensions.CustomResourceDefinition) http.Handler {
	admin := loopwatch.StartCluster(b, kinds...).Admin
	client, err := rest.HTTPClientFor(admin)
	if err != nil {
		b.Fatal(err)
	}
	host, err := url.Parse(admin.Host)
	if err != nil {
		b.Fatal(err)
	}
	fillLargeCluster(b, client, host, kinds)
	forward := httputil.NewSingleHostReverseProxy(host)
	forward.Transport, forward.ErrorHandler = client.Transport, func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return forward
}

func measureScan(b *testing.B, forward http.Handler) {
	var requests, watches, lastWatch atomic.Int64
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.FormValue("watch") == "true" && strings.Contains(r.URL.Path, largeDomain) && watches.Add(1) == largeKinds {
			lastWatch.Store(time.Now().UnixNano())
		}
		forward.ServeHTTP(w, r)
	}))
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	defer proxy.Close()
	kubeconfig := harness.TempFile(b, "kubeconfig", fmt.Sprintf(`{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c","user":"u"}}],
		"users":[{"name":"u","user":{"token":"unused"}}],"clusters":[{"name":"c","cluster":{"server":%q,"insecure-skip-tls-verify":true}}]}`, proxy.URL))

	for b.Loop() {
		requests.Store(0)
		watches.Store(0)
		began := time.Now()
		scan := exec.Command(loopwatch.Ingest, "--scan", "--for", "40s", "--kubeconfig", kubeconfig)
		peak, output := peakMemory(b, scan)
		if watches.Load() < largeKinds {
			b.Fatalf("only %d kinds were listed:\n%s", watches.Load(), output)
		}
		b.Log(output)
		b.ReportMetric(time.Unix(0, lastWatch.Load()).Sub(began).Seconds(), "s-to-list")
		b.ReportMetric((scan.ProcessState.UserTime() + scan.ProcessState.SystemTime()).Seconds(), "cpu-s")
		b.ReportMetric(peak, "peak-MB")
		b.ReportMetric(float64(requests.Load()), "requests")
	}
}

// peakMemory runs a program to its end. It polls VmHWM, because rusage counts the parent's memory too.
func peakMemory(b *testing.B, command *exec.Cmd) (megabytes float64, output string) {
	var printed bytes.Buffer
	command.Stdout, command.Stderr = &printed, &printed
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatalf("%v:\n%s", err, &printed)
			}
			return megabytes, printed.String()
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)) // It may have ended.
			_, figure, _ := strings.Cut(string(status), "VmHWM:")
			var kibibytes float64
			if _, err := fmt.Sscan(figure, &kibibytes); err == nil {
				megabytes = kibibytes * 1024 / 1e6
			}
		}
	}
}

func largeKind(i int) *apiextensions.CustomResourceDefinition {
	group, plural := fmt.Sprintf("g%d%s", i%largeGroups, largeDomain), fmt.Sprintf("part%ds", i)
	return &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensions.NamespaceScoped,
			Names: apiextensions.CustomResourceDefinitionNames{Plural: plural, Kind: fmt.Sprintf("Part%d", i)},
			Versions: []apiextensions.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

// largeObject gives the first kind a quarter of the objects, so that its list has many pages.
// An object is about 2 KB with its managedFields.
func largeObject(kinds []*apiextensions.CustomResourceDefinition, n int64, metadata string) (apiextensions.CustomResourceDefinitionSpec, string) {
	var settings []string
	for i := range largeSettings {
		settings = append(settings, fmt.Sprintf(`"setting%d":"a value of the usual length"`, i))
	}
	kind := kinds[max(0, n-largeObjects/4)%largeKinds].Spec
	return kind, fmt.Sprintf(`{"apiVersion":"%s/v1","kind":%q,"metadata":{"name":"part-%d"%s},"spec":{%s},
		"status":{"conditions":[{"type":"Ready","status":"True","reason":"Made","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`,
		kind.Group, kind.Names.Kind, n, metadata, strings.Join(settings, ","))
}

func fillLargeCluster(b *testing.B, client *http.Client, host *url.URL, kinds []*apiextensions.CustomResourceDefinition) {
	var made atomic.Int64
	var writers sync.WaitGroup
	for range 16 {
		writers.Go(func() {
			for n := made.Add(1); n <= largeObjects && !b.Failed(); n = made.Add(1) {
				kind, object := largeObject(kinds, n, "")
				response, err := client.Post(host.JoinPath("apis", kind.Group, "v1/namespaces/default", kind.Names.Plural).String(), "application/json", strings.NewReader(object))
				if err != nil {
					b.Error(err)
					return
				}
				if response.Body.Close(); response.StatusCode != http.StatusCreated {
					b.Errorf("create an object: %s", response.Status)
				}
			}
		})
	}
	if writers.Wait(); b.Failed() {
		b.FailNow()
	}
}
