package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/server/api"
	"github.com/loopwatch/loopwatch/internal/server/metrics"
	"github.com/loopwatch/loopwatch/internal/server/receive"
	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/web"
)

const readyTimeout = 2 * time.Second

func (s *Server) routes(ingester *receive.Ingester, instruments *metrics.Metrics) (http.Handler, error) {
	o := s.options
	pages, err := web.New(s.store, o.LogsURL, o.Now, o.Logger.Named("web"))
	if err != nil {
		return nil, err
	}
	reads := &api.API{Store: s.store, Now: o.Now, Logger: o.Logger.Named("api")}

	shippers, people := s.guard.Shippers(isLoopback(s.listener), receive.WriteError), s.guard.People(isLoopback(s.listener))

	router := chi.NewRouter()
	// A 404 for a stray slash in a shipper's URI would destroy its logs.
	router.Use(middleware.StripSlashes, middleware.GetHead)
	if o.Logger.Core().Enabled(zap.DebugLevel) {
		router.Use(s.logRequests)
	}
	unrouted := instruments.Instrument("unrouted", "404", "405")
	router.NotFound(unrouted(notFound(pages)).ServeHTTP)
	router.MethodNotAllowed(unrouted(api.MethodNotAllowed(router)).ServeHTTP)

	router.Route(api.Prefix, func(r chi.Router) {
		logs := r.With(instruments.InstrumentIngest("logs"), shippers)
		logs.Post("/logs", ingester.ServeHTTP)
		logs.Post("/logs/*", ingester.ServeHTTP) // A cluster's name may hold slashes.
		reads.ReadRoutes(r.With(instruments.Instrument("api", "200", "503"), people))
		reads.TriageRoutes(r.With(instruments.Instrument("api", "200", "503"), access.SameSite, people))
	})
	router.With(instruments.InstrumentIngest("otlp"), shippers).Post(receive.OTLPPath, ingester.ServeOTLP)
	pages.Routes(router.With(instruments.Instrument("pages", "200", "503"), people))
	if s.metricsListener == nil {
		router.With(people).Get("/metrics", instruments.Handler().ServeHTTP)
	}
	router.Get("/healthz", alive)
	router.Get("/readyz", s.ready)
	return router, nil
}

// metricsRoutes are those of the listener that asks for no credentials.
func (s *Server) metricsRoutes(instruments *metrics.Metrics) http.Handler {
	router := chi.NewRouter()
	router.Use(middleware.StripSlashes, middleware.GetHead)
	router.With(s.guard.Anyone(isLoopback(s.metricsListener))).Get("/metrics", instruments.Handler().ServeHTTP)
	router.Get("/healthz", alive)
	router.Get("/readyz", s.ready)
	return router
}

// notFound gives a browser a page, and anything else JSON.
func notFound(pages *web.Pages) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/api/") {
			pages.NotFound(w, r)
			return
		}
		api.NotFound(w, r)
	}
}

func alive(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		s.options.Logger.Warn("not ready", zap.Error(err))
		respond.Error(w, http.StatusServiceUnavailable, "the database cannot store logs now")
		return
	}
	alive(w, r)
}

func (s *Server) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started, recorder := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		next.ServeHTTP(recorder, r)
		s.options.Logger.Debug("request", zap.String("method", r.Method), zap.String("path", r.URL.Path),
			zap.Int("status", recorder.Status()), zap.Duration("took", time.Since(started)), zap.String("from", r.RemoteAddr))
	})
}
