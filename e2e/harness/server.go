package harness

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
)

const (
	requestTimeout = 10 * time.Second
	maxResponse    = 64 << 20
)

// Server is a loopwatch server with a private Postgres.
type Server struct {
	*Process
	// Address and DataDir stay the same across restarts.
	Address string
	DataDir string

	t       testing.TB
	program string
	flags   []string
}

// StartServer starts a server and waits until it is ready.
func (p Programs) StartServer(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := &Server{Address: FreeAddress(t), DataDir: t.TempDir(), t: t, program: p.Server, flags: flags}
	s.Start()
	return s
}

// Start runs the server, again after Stop or Kill, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	args := append([]string{"--listen", s.Address, "--data-dir", s.DataDir}, s.flags...)
	s.Process = Start(s.t, nil, s.program, args...)
	s.Await("the server to be ready", func() error {
		_, err := s.Get("/readyz")
		return err
	})
}

// URL is the server's base URL.
func (s *Server) URL() string { return "http://" + s.Address }

// Get returns the body at path. Any status but 200 is an error.
func (s *Server) Get(path string) ([]byte, error) { return s.do(http.MethodGet, path, nil) }

// Post sends JSON lines to a cluster, as a shipper does.
func (s *Server) Post(cluster string, lines []byte) error {
	_, err := s.do(http.MethodPost, "/api/v1/logs?cluster="+cluster, lines)
	return err
}

func (s *Server) do(method, path string, lines []byte) ([]byte, error) {
	request, err := http.NewRequest(method, s.URL()+path, bytes.NewReader(lines))
	if err != nil {
		return nil, err
	}
	if lines != nil {
		request.Header.Set("Content-Type", "application/x-ndjson")
	}
	client := http.Client{Timeout: requestTimeout}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, body)
	}
	return body, nil
}
