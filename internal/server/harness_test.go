package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		os.Exit(runAsChild())
	}
	os.Exit(pgtest.Run(m))
}

func noon() time.Time { return time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC) }

// service is a server in this process, on a clock that stands at noon until it is moved.
type service struct {
	*Server
	t       *testing.T
	elapsed atomic.Int64
	signal  context.CancelFunc
	headers []string
}

func start(t *testing.T, options Options) *service {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	s := &service{t: t, signal: cancel}
	options.Listen = "127.0.0.1:0"
	options.Now = func() time.Time { return noon().Add(time.Duration(s.elapsed.Load())) }
	var err error
	if s.Server, err = Start(ctx, options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.shutDown)
	return s
}

func (s *service) shutDown() {
	s.signal()
	if err := s.Wait(); err != nil {
		s.t.Errorf("stop: %v", err)
	}
}

func (s *service) settle() {
	s.t.Helper()
	if err := s.Settle(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

// with returns a client of the same server that sends headers such as "Accept: text/html".
func (s *service) with(headers ...string) *service {
	return &service{Server: s.Server, t: s.t, headers: headers}
}

// expect makes a request such as "GET /healthz", checks the answer and returns its body.
func (s *service) expect(route, body string, status int, says ...string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for _, header := range s.headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status {
		s.t.Fatalf("%s: got %d %s, %v; want %d", route, reply.StatusCode, text, err, status)
	}
	for _, want := range says {
		if !strings.Contains(string(text), want) {
			s.t.Errorf("%s lacks %s in:\n%s", route, want, text)
		}
	}
	return string(text)
}

type page[T any] struct {
	Items []T
	Next  string
}

func list[T any](s *service, path string) page[T] {
	s.t.Helper()
	var p page[T]
	if err := json.Unmarshal([]byte(s.expect("GET /api/v1/"+path, "", http.StatusOK)), &p); err != nil {
		s.t.Fatal(err)
	}
	return p
}

// passes logs n passes over one Buoy, two a second, up to noon.
func passes(name string, n int) string {
	var log strings.Builder
	for i := range n {
		at := noon().Add(time.Duration(i-n) * time.Second / 2).Format(time.RFC3339Nano)
		fmt.Fprintf(&log, `{"level":"info","ts":%q,"msg":"Reconciling","controller":"buoy","controllerGroup":"tides.test",`+
			`"controllerKind":"Buoy","namespace":"coast","name":%q,"reconcileID":"%[2]s-%d"}`+"\n", at, name, i)
	}
	return log.String()
}
