package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// oneConfigMap starts an API server, and returns the path of its kubeconfig.
func oneConfigMap(t *testing.T) string {
	answers := map[string]string{
		"/api":               `{"versions":["v1"]}`,
		"/apis":              `{}`,
		"/api/v1":            `{"resources":[{"name":"configmaps","shortNames":["cm"],"verbs":["list","watch"]}]}`,
		"/api/v1/configmaps": `{"apiVersion":"v1","kind":"ConfigMapList","items":[{"metadata":{"name":"glazes"},"data":{"recipe":"private"}}]}`,
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("watch") == "" {
			fmt.Fprint(w, answers[r.URL.Path])
			return
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(api.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],"contexts":[{"name":"c","context":{"cluster":"c"}}]}`, api.URL)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWatchRetriesAndStopsCleanly(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	requests := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unpacked, _ := zstd.NewReader(r.Body)
		defer unpacked.Close()
		body, _ := io.ReadAll(unpacked)
		if requests <- fmt.Sprintln(r.URL, r.Header.Get("Authorization"), string(body)); len(requests) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		stop()
		fmt.Fprint(w, `{"used":1}`)
	}))
	defer server.Close()
	var stderr strings.Builder
	args := []string{"--watch=cm", "--server", server.URL, "--cluster=studio", "--token=clay", "--kubeconfig", oneConfigMap(t)}
	if code := Main(ctx, args, nil, io.Discard, &stderr); code != exitOK || len(requests) != 2 {
		t.Fatalf("exit %d after %d requests: %s", code, len(requests), &stderr)
	}
	first, second := <-requests, <-requests
	if first != second || !strings.HasPrefix(first, "/api/v1/logs?cluster=studio Bearer clay") ||
		!strings.Contains(first, "glazes") || strings.Contains(first, "private") {
		t.Errorf("sent %s and then %s", first, second)
	}
}

func TestWatchRefusals(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	to, kubeconfig := " --server="+server.URL, oneConfigMap(t)
	for args, want := range map[string]string{
		"--watch=cm":                     "needs --server",
		"--watch=cm pods" + to:           "reads no files",
		"--namespace=yard":               "only for --watch",
		"--watch=cm,Secret" + to:         "refusing to watch Secrets",
		"--watch=cm --context=none" + to: `"none" does not exist`,
		"--watch=cm" + to:                "401",
	} {
		var stderr strings.Builder
		code := Main(t.Context(), append(strings.Fields(args), "--kubeconfig", kubeconfig), nil, io.Discard, &stderr)
		if code != exitError || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit %d: %s", args, code, &stderr)
		}
	}
}
