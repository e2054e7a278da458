package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	podNamespace = "kiln-system"
	// criLineLimit is where containerd splits a line into partials.
	criLineLimit = 16 << 10
)

// containerLog is one container's file, as a CRI runtime writes it.
type containerLog struct {
	t    *testing.T
	path string
}

func newContainerLog(t *testing.T, dir, pod, container string) containerLog {
	name := fmt.Sprintf("%s_%s_%s-%s.log", pod, podNamespace, container, strings.Repeat("5e", 32))
	return containerLog{t: t, path: filepath.Join(dir, name)}
}

// logLine is a line of a program's output and when it was printed.
type logLine struct {
	at   time.Time
	text string
}

func (c containerLog) append(lines ...logLine) {
	c.t.Helper()
	var out strings.Builder
	for _, line := range lines {
		stamp, text := line.at.UTC().Format(time.RFC3339Nano), line.text
		for ; len(text) > criLineLimit; text = text[criLineLimit:] {
			fmt.Fprintf(&out, "%s stderr P %s\n", stamp, text[:criLineLimit])
		}
		fmt.Fprintf(&out, "%s stderr F %s\n", stamp, text)
	}
	file, err := os.OpenFile(c.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		c.t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(out.String()); err != nil {
		c.t.Fatal(err)
	}
}

// rotate moves the file aside as the kubelet does.
func (c containerLog) rotate() {
	c.t.Helper()
	if err := os.Rename(c.path, c.path+".1"); err != nil {
		c.t.Fatal(err)
	}
}

// podAPI is as much of an API server as Fluent Bit's kubernetes filter needs.
type podAPI struct {
	*httptest.Server
	tokenFile string
	lookups   atomic.Int64
}

func startPodAPI(t *testing.T, pod string) *podAPI {
	api := &podAPI{tokenFile: filepath.Join(t.TempDir(), "token")}
	if err := os.WriteFile(api.tokenFile, []byte("any-token"), 0o600); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/namespaces/"+podNamespace+"/pods/"+pod, func(w http.ResponseWriter, _ *http.Request) {
		api.lookups.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"name": %q, "namespace": %q, "uid": "0c1d", "labels": {"app.kubernetes.io/name": "kiln-operator"}},
			"spec": {"nodeName": "node-a", "containers": [{"name": "manager", "image": "registry.example/kiln:v0.3.1"}]},
			"status": {"containerStatuses": [{"name": "manager", "image": "registry.example/kiln:v0.3.1"}]}}`, pod, podNamespace)
	})
	api.Server = httptest.NewServer(mux)
	t.Cleanup(api.Close)
	return api
}
