// Package server starts, wires and stops the whole service.
package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/server/demo"
	"github.com/loopwatch/loopwatch/internal/server/metrics"
	"github.com/loopwatch/loopwatch/internal/server/receive"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/localpg"
	"github.com/loopwatch/loopwatch/internal/worker"
	"github.com/loopwatch/loopwatch/web"
)

const (
	// postgresStopTimeout and the drain together fit Kubernetes' default grace period of 30 s.
	postgresStopTimeout = 10 * time.Second

	demoCluster = "demo"
)

// Options are the settings of a server. Only Listen is required.
type Options struct {
	// Listen is a host and port. Port 0 takes a free one.
	Listen string
	// MetricsListen, if set, is where /metrics is served instead.
	MetricsListen string
	// ExternalURL is the base of the links in alerts, with no trailing slash.
	ExternalURL string
	// PageAtObjects, if set, is how many objects make a problem's alert critical.
	PageAtObjects uint32
	// AlertLabels are the keys of the operators' pod labels that go on their alerts.
	AlertLabels []string
	// DatabaseURL is the Postgres to use. Without it a private one runs under DataDir.
	DatabaseURL string
	DataDir     string
	ConfigFile  string
	Demo        bool
	LogsURL     web.LogsURL
	Access      access.Options
	Limits      receive.Limits
	// RequestTimeout is how long a request may take to arrive.
	RequestTimeout time.Duration
	MaxObjects     int64
	Retention      worker.Retention
	Now            func() time.Time
	Logger         *zap.Logger
}

// Server is a running service.
type Server struct {
	options  Options
	listener net.Listener
	// metricsListener is nil unless the metrics have their own address.
	metricsListener net.Listener
	guard           *access.Guard
	store           *store.Store
	worker          *worker.Worker
	// stops undo what has been started, and run in reverse order.
	stops []func() error
	done  chan struct{}
	err   error
}

// Start returns once the service is ready. It runs until ctx ends.
func Start(ctx context.Context, options Options) (*Server, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	s := &Server{options: options, done: make(chan struct{})}
	endpoints, err := s.assemble(ctx)
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	options.Logger.Info("serving", zap.String("url", s.URL()), zap.String("version", buildinfo.Version()))
	go func() {
		defer close(s.done)
		s.err = errors.Join(s.serve(ctx, endpoints), s.stop())
		options.Logger.Info("stopped")
	}()
	return s, nil
}

// URL is where a browser on this machine finds the service, with no trailing slash.
func (s *Server) URL() string {
	address := s.listener.Addr().(*net.TCPAddr)
	scheme := "http://"
	if s.options.Access.TLSCertFile != "" {
		scheme = "https://"
	}
	if address.IP.IsUnspecified() {
		return scheme + "localhost:" + strconv.Itoa(address.Port)
	}
	return scheme + address.String()
}

// Settle returns once all that has been acknowledged is evaluated, so that a test need not poll.
func (s *Server) Settle(ctx context.Context) error { return s.worker.Settle(ctx) }

// Wait returns once the service has drained and stopped.
func (s *Server) Wait() error {
	<-s.done
	return s.err
}

// assemble starts everything but the HTTP servers. The steps that fail quickly come before the
// database.
func (s *Server) assemble(ctx context.Context) ([]endpoint, error) {
	o := s.options
	settings, err := config.Load(o.ConfigFile)
	if err != nil {
		return nil, err
	}
	if err := s.listen(ctx); err != nil {
		return nil, err
	}
	databaseURL, err := s.database(ctx)
	if err != nil {
		return nil, err
	}
	s.store, err = store.Open(ctx, store.Options{
		URL: databaseURL, Rules: settings.Rules, MaxObjects: o.MaxObjects, PodLabels: o.AlertLabels, Now: o.Now, Logger: o.Logger.Named("store"),
	})
	if err != nil {
		return nil, err
	}
	s.stops = append(s.stops, func() error { s.store.Close(); return nil })
	alerting := metrics.Alerting{ExternalURL: s.externalURL(), PageAtObjects: o.PageAtObjects, PodLabels: o.AlertLabels}
	instruments := metrics.New(s.store, buildinfo.Version(), alerting, o.Logger.Named("metrics"))
	s.worker = worker.New(s.store, worker.Options{
		Rules: settings.Rules, Retention: o.Retention, Logger: o.Logger.Named("store"), CountLimits: instruments.CountLimits,
	})
	s.watchConfig(ctx, settings)
	s.background(ctx, s.worker.Run)
	s.background(ctx, s.worker.RunRetention)
	s.background(ctx, s.guard.RunReloads)

	parsing := parse.Options{Vocabulary: settings.Vocabulary, Now: o.Now}
	ingester := receive.NewIngester(s.store, o.Limits, parsing, instruments.CountRecords, o.Logger.Named("ingest"))
	s.background(ctx, func(ctx context.Context) { monitorBacklog(ctx, s.store.ClustersBehind, ingester.SetBehind) })
	if o.Demo {
		s.background(ctx, func(ctx context.Context) { s.replayDemo(ctx, ingester) })
	}
	routes, err := s.routes(ingester, instruments)
	endpoints := []endpoint{{s.listener, routes, s.guard.TLS()}}
	if s.metricsListener != nil {
		endpoints = append(endpoints, endpoint{s.metricsListener, s.metricsRoutes(instruments), nil})
	}
	return endpoints, err
}

// watchConfig must start before the worker, so that the replica checks out after its last evaluation.
func (s *Server) watchConfig(ctx context.Context, settings config.Config) {
	host, _ := os.Hostname() // The name is only for a warning.
	self := store.Replica{Name: fmt.Sprint(host, ":", s.listener.Addr().(*net.TCPAddr).Port), Digest: settings.Digest}
	s.stops = append(s.stops, func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.store.CheckOut(ctx, self) // If this fails, the row expires.
		return nil
	})
	s.background(ctx, s.worker.WatchConfig(self).Run)
}

// database returns the URL to connect to, and starts the private Postgres if none was given.
func (s *Server) database(ctx context.Context) (string, error) {
	if s.options.DatabaseURL != "" {
		return s.options.DatabaseURL, nil
	}
	dir := s.options.DataDir
	if dir == "" {
		var err error
		if dir, err = localpg.DefaultDir(); err != nil {
			return "", fmt.Errorf("%w: choose a folder with --data-dir", err)
		}
	}
	postgres, err := localpg.Start(ctx, localpg.Options{Dir: dir, Logger: s.options.Logger.Named("postgres")})
	if err != nil {
		return "", fmt.Errorf("start the private Postgres: %w", err)
	}
	s.stops = append(s.stops, func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), postgresStopTimeout)
		defer cancel()
		return postgres.Stop(ctx)
	})
	return postgres.URL(), nil
}

// background runs a task until the server stops, which is after requests have drained.
func (s *Server) background(ctx context.Context, task func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	s.stops = append(s.stops, func() error {
		cancel()
		running.Wait()
		return nil
	})
}

func (s *Server) replayDemo(ctx context.Context, ingester *receive.Ingester) {
	header := http.Header{"Content-Type": {"application/x-ndjson"}}
	err := demo.Replay(ctx, demo.Options{
		Now: s.options.Now,
		Deliver: func(ctx context.Context, body []byte) error {
			_, err := ingester.Ingest(ctx, demoCluster, bytes.NewReader(body), header)
			return err
		},
		Failed: func(err error) { s.options.Logger.Warn("the demo will try again", zap.Error(err)) },
	})
	if err != nil && ctx.Err() == nil {
		s.options.Logger.Error("the demo has stopped", zap.Error(err))
	}
}

func (s *Server) stop() error {
	var err error
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}
