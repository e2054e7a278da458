package harness

import (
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
func (s *Server) Get(path string) ([]byte, error) {
	client := http.Client{Timeout: requestTimeout}
	response, err := client.Get(s.URL() + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return body, nil
}
