package collect

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
)

func TestAServerThatStopsAnsweringIsToldFirst(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"versions":["v1"]}`) }))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	text := fmt.Appendf(nil, `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":%q}}]}`, server.URL)
	if err := os.WriteFile(kubeconfig, text, 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := apiserver.Connect(t.Context(), apiserver.Options{Kubeconfig: kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	var missed unseen.List
	missed.Denied("list", "pods", "")
	missed.Set(unseen.KeyServer, "It was down.")
	// The second tick is taken only when the first has been dealt with.
	ask := func() []string {
		ctx, stop := context.WithCancel(t.Context())
		ticks := make(chan time.Time)
		var asking sync.WaitGroup
		asking.Go(func() { keepAsking(ctx, ticks, client, &missed) })
		ticks <- time.Time{}
		ticks <- time.Time{}
		stop()
		asking.Wait()
		return missed.Sentences()
	}
	if got := ask(); len(got) != 1 {
		t.Errorf("while it answers: %q", got)
	}
	server.Close()
	if got := ask(); len(got) != 2 || !strings.Contains(got[0], "stopped answering") {
		t.Errorf("once it has stopped: %q", got)
	}
}
