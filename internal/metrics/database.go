package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

const (
	// scrapeTimeout is well inside Prometheus's default of 10 s, so that a stalled
	// database still leaves a scrape which says so.
	scrapeTimeout = 3 * time.Second
	// maxLabelSets bounds the controllers, and the groups of open incidents, in a scrape.
	maxLabelSets = 1000
)

// Database is where the totals that all replicas share come from.
type Database interface {
	Totals(ctx context.Context, limit int) (store.Totals, error)
}

type databaseCollector struct {
	database Database
	logger   *zap.Logger

	up, reconciles, conflicts, open, omitted *prometheus.Desc
}

func newDatabaseCollector(database Database, logger *zap.Logger) *databaseCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &databaseCollector{
		database: database,
		logger:   logger,
		up: describe("loopwatch_database_up",
			"Whether this scrape could read Postgres. At 0, the metrics that come from it are absent."),
		reconciles: describe("loopwatch_reconciles_total",
			"Reconcile passes seen in the logs. The same on every replica.", "cluster", "controller"),
		conflicts: describe("loopwatch_conflicts_total",
			"Writes rejected for a stale version. The same on every replica.", "cluster", "controller"),
		open: describe("loopwatch_incidents_open",
			"Open incidents by current severity. The same on every replica.", "cluster", "controller", "type", "severity"),
		omitted: describe("loopwatch_series_omitted",
			"Series left out of this scrape because the metric reached its cap.", "metric"),
	}
}

// Describe implements [prometheus.Collector].
func (c *databaseCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.up, c.reconciles, c.conflicts, c.open, c.omitted} {
		out <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c *databaseCollector) Collect(out chan<- prometheus.Metric) {
	emit := func(desc *prometheus.Desc, kind prometheus.ValueType, value int64, labels ...string) {
		metric, err := prometheus.NewConstMetric(desc, kind, float64(value), labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	totals, err := c.database.Totals(ctx, maxLabelSets)
	if err != nil {
		// A zero here would read as "no incidents" and resolve every alert.
		c.logger.Warn("cannot read metrics from the database", zap.Error(err))
		emit(c.up, prometheus.GaugeValue, 0)
		return
	}
	emit(c.up, prometheus.GaugeValue, 1)
	for _, total := range totals.Controllers {
		emit(c.reconciles, prometheus.CounterValue, total.Reconciles, total.Cluster, total.Controller)
		emit(c.conflicts, prometheus.CounterValue, total.Conflicts, total.Cluster, total.Controller)
	}
	for labels, incidents := range openSeries(totals) {
		emit(c.open, prometheus.GaugeValue, incidents, labels[:]...)
	}
	emit(c.omitted, prometheus.GaugeValue, totals.ControllersOmitted, "loopwatch_reconciles_total")
	emit(c.omitted, prometheus.GaugeValue, totals.ControllersOmitted, "loopwatch_conflicts_total")
	emit(c.omitted, prometheus.GaugeValue, totals.OpenOmitted, "loopwatch_incidents_open")
}

// openSeries gives the open incidents by label values, with zeros for every known controller.
func openSeries(totals store.Totals) map[[4]string]int64 {
	series := make(map[[4]string]int64)
	// With groups omitted, a missing one is no longer known to be zero.
	if totals.OpenOmitted == 0 {
		for _, total := range totals.Controllers {
			for _, incidentType := range model.IncidentTypes() {
				for severity := model.SeverityInfo; severity <= model.SeverityCritical; severity++ {
					series[[4]string{total.Cluster, total.Controller, string(incidentType), severity.String()}] = 0
				}
			}
		}
	}
	for _, open := range totals.Open {
		series[[4]string{open.Cluster, open.Controller, string(open.Type), open.Severity.String()}] = open.Incidents
	}
	return series
}
