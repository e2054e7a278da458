// Package metrics defines what loopwatch exports to Prometheus.
package metrics

import (
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxScrapes bounds the database connections that scrapes can hold at once.
const maxScrapes = 8

// Metrics holds one replica's instruments, in a registry of its own.
type Metrics struct {
	registry  *prometheus.Registry
	logger    *zap.Logger
	records   *prometheus.CounterVec
	limits    *prometheus.CounterVec
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// Alerting is what the alerts take from the server's flags.
type Alerting struct {
	// ExternalURL is the base of their links.
	ExternalURL string
	// PageAtObjects is how many objects make a problem's alert critical. With 0, none do.
	PageAtObjects uint32
	// PodLabels are the keys of the operators' pod labels that they carry. See [CheckPodLabels].
	PodLabels []string
}

// New registers every metric. Those that come from the database are read at each scrape.
func New(database Database, version string, alerting Alerting, logger *zap.Logger) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		newDatabaseCollector(database, alerting, logger),
	)
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "loopwatch_build_info",
		Help:        "Always 1. The labels tell which build is running.",
		ConstLabels: prometheus.Labels{"version": version, "goversion": runtime.Version()},
	}).Set(1)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "loopwatch_external_url_info",
		Help:        "Always 1. The label is the base of links to loopwatch's pages.",
		ConstLabels: prometheus.Labels{"url": alerting.ExternalURL},
	}).Set(1)

	m := &Metrics{
		registry: registry,
		logger:   logger,
		records: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "loopwatch_records_total",
			Help: "Log records that this replica acknowledged, by what became of them.",
		}, []string{"outcome"}),
		limits: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "loopwatch_detector_limit_hits_total",
			Help: "Evaluations by this replica in which an object reached one of the detector's limits.",
		}, []string{"limit"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "loopwatch_http_requests_total",
			Help: "HTTP requests that this replica answered.",
		}, []string{"handler", "code"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "loopwatch_http_request_duration_seconds",
			Help:    "Time from a request's headers to the end of its answer.",
			Buckets: []float64{.005, .025, .1, .25, 1, 2.5, 10, 30},
		}, []string{"handler"}),
	}
	m.CountRecords(model.Outcomes{})
	for _, name := range limit.All.Names() {
		m.limits.WithLabelValues(name)
	}
	return m
}

// CountLimits adds the limits that one evaluation reached.
func (m *Metrics) CountLimits(hits limit.Hits) {
	for name, keys := range hits {
		m.limits.WithLabelValues(name).Add(float64(keys))
	}
}

// CountRecords adds the records of one acknowledged request.
func (m *Metrics) CountRecords(outcomes model.Outcomes) {
	m.records.WithLabelValues("used").Add(float64(outcomes.Used))
	m.records.WithLabelValues("ignored").Add(float64(outcomes.Ignored))
	m.records.WithLabelValues("malformed").Add(float64(outcomes.Malformed))
	m.records.WithLabelValues("too_large").Add(float64(outcomes.TooLarge))
}

// Instrument returns middleware that counts and times requests under a fixed name.
// The series for the given status codes start at zero, so that a first failure shows in a rate.
func (m *Metrics) Instrument(handler string, codes ...string) func(http.Handler) http.Handler {
	labels := prometheus.Labels{"handler": handler}
	requests, durations := m.requests.MustCurryWith(labels), m.durations.MustCurryWith(labels)
	for _, code := range codes {
		requests.WithLabelValues(code)
	}
	return func(next http.Handler) http.Handler {
		return promhttp.InstrumentHandlerDuration(durations, promhttp.InstrumentHandlerCounter(requests, next))
	}
}

// InstrumentIngest is [Metrics.Instrument] for a route that takes logs. It starts a series for each
// status that an alert reads.
func (m *Metrics) InstrumentIngest(handler string) func(http.Handler) http.Handler {
	return m.Instrument(handler, "200", "400", "401", "403", "413", "415", "429", "503")
}

// Handler serves a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorLog:            zap.NewStdLog(m.logger),
		ErrorHandling:       promhttp.ContinueOnError,
		MaxRequestsInFlight: maxScrapes,
	})
}
