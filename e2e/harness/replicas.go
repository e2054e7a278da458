package harness

import "testing"

// StartReplicas starts servers on one database at the same moment, and waits until all are ready.
func (p Programs) StartReplicas(t testing.TB, count int, databaseURL string, flags ...string) []*Server {
	t.Helper()
	flags = append([]string{"--database-url", databaseURL}, flags...)
	replicas := make([]*Server, count)
	for i := range replicas {
		s := &Server{Address: FreeAddress(t), DataDir: t.TempDir(), t: t, program: p.Server, flags: flags}
		s.Process, replicas[i] = Start(t, nil, s.program, append([]string{"--listen", s.Address}, flags...)...), s
	}
	for _, s := range replicas {
		s.AwaitReady()
	}
	return replicas
}

// AwaitReady waits until the server says that it can store logs.
func (s *Server) AwaitReady() {
	s.t.Helper()
	s.Await("the server to be ready", func() error {
		_, err := s.Get("/readyz")
		return err
	})
}
