package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/server/access"
)

const (
	headerTimeout         = 10 * time.Second
	defaultRequestTimeout = time.Minute
	// answerTimeout is on top of the time that the request may take to arrive.
	answerTimeout  = time.Minute
	idleTimeout    = 2 * time.Minute
	drainTimeout   = 15 * time.Second
	maxHeaderBytes = 64 << 10
)

// endpoint is what one listener serves.
type endpoint struct {
	listener net.Listener
	handler  http.Handler
	tls      *tls.Config
}

// address returns where to listen, or an error if that address needs credentials that are missing.
func (o Options) address() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return address, o.Access.Check(address.IP.IsLoopback())
}

// listen reads the credentials and binds the ports.
func (s *Server) listen(ctx context.Context) error {
	o := s.options
	address, err := o.address()
	if err != nil {
		return err
	}
	external, err := url.Parse(o.ExternalURL)
	if err != nil {
		return fmt.Errorf("--external-url: %w", err)
	}
	if s.guard, err = access.New(o.Access, external.Hostname(), o.Logger.Named("access")); err != nil {
		return err
	}
	if s.listener, err = s.bind(ctx, "--listen", address.String()); err != nil || o.MetricsListen == "" {
		return err
	}
	s.metricsListener, err = s.bind(ctx, "--metrics-listen", o.MetricsListen)
	return err
}

func (s *Server) bind(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use: stop what listens there, or choose another address with %s", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	s.stops = append(s.stops, func() error {
		_ = listener.Close() // already closed, unless the start failed
		return nil
	})
	return listener, nil
}

func isLoopback(listener net.Listener) bool { return listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

// serve answers requests until ctx ends, and then finishes those in flight.
func (s *Server) serve(ctx context.Context, endpoints []endpoint) (err error) {
	logger, requestTimeout := s.options.Logger, cmp.Or(s.options.RequestTimeout, defaultRequestTimeout)
	servers, failed := make([]*http.Server, len(endpoints)), make(chan error, len(endpoints))
	for i, endpoint := range endpoints {
		servers[i] = &http.Server{
			Handler:           endpoint.handler,
			ReadHeaderTimeout: min(headerTimeout, requestTimeout),
			ReadTimeout:       requestTimeout,
			WriteTimeout:      requestTimeout + answerTimeout,
			IdleTimeout:       idleTimeout,
			MaxHeaderBytes:    maxHeaderBytes,
			ErrorLog:          zap.NewStdLog(logger.Named("http")),
		}
		if endpoint.tls != nil {
			// HTTP/1.1 only: HTTP/2 would buffer bodies outside the limits on memory.
			endpoint.listener = tls.NewListener(endpoint.listener, endpoint.tls)
		}
		go func() { failed <- servers[i].Serve(endpoint.listener) }()
	}
	select {
	case err = <-failed:
		err = fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}

	logger.Info("draining")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	for _, server := range servers {
		if unfinished := server.Shutdown(ctx); unfinished != nil {
			// They were not acknowledged, so their senders will try again.
			logger.Warn("cutting off unfinished requests", zap.Error(unfinished))
			err = errors.Join(err, server.Close())
		}
	}
	return err
}
