package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// studio is an API server with one operator, whose log shows a loop. It denies Leases.
type studio struct {
	kubeconfig string
	// logRead is closed when the scan asks for the log again, and so has taken all of it.
	logRead chan struct{}
	// leasesDenied is closed when it asks for Leases in its own namespace, and so has noted the first denial.
	leasesDenied               chan struct{}
	logRequests, leaseRequests atomic.Int32
}

func startStudio(t *testing.T) *studio {
	s, began := &studio{logRead: make(chan struct{}), leasesDenied: make(chan struct{})}, time.Now().Add(-2*time.Minute).UTC()
	var log strings.Builder
	for i := range 240 {
		at := began.Add(time.Duration(i) * time.Second / 2).Format(time.RFC3339Nano)
		fmt.Fprintf(&log, `%s {"level":"info","ts":%[1]q,"msg":"Firing","controller":"kiln","controllerKind":"Kiln","namespace":"pottery","name":"east","reconcileID":"r-%d","password":"celadon42"}`+"\n", at, i)
		fmt.Fprintf(&log, `%s {"level":"info","ts":%[1]q,"msg":"Swept the floor"}`+"\n", at)
	}
	answers := map[string]string{
		"/api":    `{"versions":["v1"]}`,
		"/apis":   `{}`,
		"/api/v1": `{"resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true,"verbs":["list","watch"]}]}`,
		"/api/v1/pods": `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"kilns-0","namespace":"pottery"},"spec":{"containers":[{"name":"manager"}]},` +
			`"status":{"phase":"Running","containerStatuses":[{"name":"manager","containerID":"c://1","ready":true,"state":{"running":{}}}]}}]}`,
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/leases"):
			if s.leaseRequests.Add(1) == 2 {
				close(s.leasesDenied)
			}
			w.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/log"):
			if s.logRequests.Add(1) == 2 {
				close(s.logRead)
			}
			fmt.Fprint(w, log.String())
		case r.FormValue("watch") != "":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case answers[r.URL.Path] != "":
			fmt.Fprint(w, answers[r.URL.Path])
		default:
			fmt.Fprint(w, `{"items":[]}`)
		}
	}))
	t.Cleanup(api.Close)
	s.kubeconfig = kubeconfigFor(t, api.URL)
	return s
}

func kubeconfigFor(t *testing.T, server string) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],"contexts":[{"name":"c","context":{"cluster":"c"}}]}`, server)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// scan runs a scan until it has read the log and been denied the Leases, in either order, and then interrupts it.
func (s *studio) scan(t *testing.T, args ...string) result {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	go func() {
		defer interrupt()
		for _, signal := range []chan struct{}{s.logRead, s.leasesDenied} {
			select {
			case <-signal:
			case <-ctx.Done():
			}
		}
	}()
	return runWith(ctx, nil, append([]string{"--scan", "--kubeconfig", s.kubeconfig, "--operator", "kilns-0"}, args...)...)
}

func TestASavedScanGivesTheSameReport(t *testing.T) {
	for output, name := range map[string]string{"text": "scan.jsonl", "json": "scan.jsonl.gz", "markdown": "scan"} {
		t.Run(output, func(t *testing.T) {
			t.Parallel()
			saved := filepath.Join(t.TempDir(), name)
			scanned := startStudio(t).scan(t, "--save", saved, "-o", output, "--fail-on", "warning")
			for _, want := range []string{"pottery/east", "May not list", "The scan was stopped after"} {
				scanned.want(t, 1, want, "saved the evidence")
			}
			if again := run(t, "", "-o", output, saved); again.stdout != scanned.stdout {
				t.Errorf("the scan reported:\n%s\nand its file:\n%s", scanned.stdout, again.stdout)
			}
			content, err := os.ReadFile(saved)
			must(t, err)
			if text := string(content); strings.Contains(text, "celadon42") || strings.Contains(text, "Swept") {
				t.Errorf("the file holds a password, or a line that tells nothing:\n%s", text)
			}
		})
	}
}

func TestACollectorOutlastsAnOutageAndReadsLogsOnlyIfAsked(t *testing.T) {
	for _, logs := range []bool{false, true} {
		t.Run(fmt.Sprint("logs=", logs), func(t *testing.T) {
			t.Parallel()
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var mu sync.Mutex
			var received string
			wasDown := false
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if !wasDown {
					wasDown = true
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				unpacked, _ := zstd.NewReader(r.Body)
				defer unpacked.Close()
				body, _ := io.ReadAll(unpacked)
				if received += string(body); strings.Contains(received, "May not list") && (!logs || strings.Contains(received, "r-239")) {
					stop()
				}
				fmt.Fprint(w, `{"used":1}`)
			}))
			defer server.Close()
			s := startStudio(t)
			r := runWith(ctx, nil, "--scan", "--server", server.URL, "--kubeconfig", s.kubeconfig, "--operator=kilns-0", fmt.Sprint("--logs=", logs))
			r.want(t, 0, "", "May not list")
			mu.Lock()
			defer mu.Unlock()
			if !strings.Contains(received, `\"collector\":true`) || strings.Contains(received, "was stopped") || (s.logRequests.Load() > 0) != logs {
				t.Errorf("after %d requests for a log, it sent:\n%s", s.logRequests.Load(), received)
			}
		})
	}
}

func TestScanRefusals(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer refusing.Close()
	t.Setenv("KUBECONFIG", startStudio(t).kubeconfig)
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("earlier", []byte("kept"), 0o600))
	closed := httptest.NewServer(nil) // Last, so that no other server is given its port.
	closed.Close()
	unreachable := " --kubeconfig=" + kubeconfigFor(t, closed.URL)
	for args, want := range map[string]string{
		"--save=x":                             "--save is only for --scan",
		"--scan a.log":                         "reads no files",
		"--scan --for=-1s":                     "must not be negative",
		"--scan --operator=a/b/c":              "NAMESPACE/NAME",
		"--scan -n a/b":                        "not a namespace's name",
		"--scan --save=no/such/folder":         "no such file",
		"--scan --watch=secrets":               "Secrets",
		"--scan --save=x --server=http://none": "cannot be used with --server",
		"--scan --server=" + refusing.URL:      "401",
		"--scan --save=earlier" + unreachable:  "cannot read from the API server",
		"--scan --save=new" + unreachable:      "cannot read from the API server",
	} {
		run(t, "", strings.Fields(args)...).want(t, 2, "", want)
	}
	files, _ := filepath.Glob("*")
	if content, _ := os.ReadFile("earlier"); len(files) != 1 || string(content) != "kept" {
		t.Errorf("scans that failed left %v, and %q in the earlier file", files, content)
	}
}

func TestThePluginScansUnlessGivenFiles(t *testing.T) {
	const path = "/bin/kubectl-loopwatch"
	t.Setenv("LOOPWATCH_LOGS", "./logs") // As for the Compose stack.
	runAs(t, path, "--for=1ms", "--kubeconfig", startStudio(t).kubeconfig).want(t, 0, "UNKNOWN", "kubectl loopwatch: scanning")
	runAs(t, path, "../../docs/examples/operator.log").want(t, 0, "Hot loop", "")
	runAs(t, path, "--help").want(t, 0, "Usage: kubectl loopwatch", "")
}
