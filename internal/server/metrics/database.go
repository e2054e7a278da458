package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const (
	// scrapeTimeout is well under Prometheus's default of 10 s, so that a scrape can still report a
	// stalled database.
	scrapeTimeout = 3 * time.Second
	// maxLabelSets bounds the clusters, the controllers and the groups of open incidents in a scrape.
	maxLabelSets = 1000
	// maxZeroedControllers is how many controllers get explicit zeros in loopwatch_incidents_open.
	// Each costs a series for every type and severity.
	maxZeroedControllers = 6
)

// Database is where the totals that all replicas share come from.
type Database interface {
	Totals(ctx context.Context, limit int) (query.Totals, error)
	AlertData(ctx context.Context, problems, clusters int) (query.AlertData, error)
	Usage(ctx context.Context, limit int) ([]query.ClusterUsage, error)
}

type databaseCollector struct {
	database Database
	logger   *zap.Logger

	all                                      []*prometheus.Desc
	up, reconciles, conflicts, open, omitted *prometheus.Desc
	alerts                                   alertSeries
	usage                                    usageSeries
}

func newDatabaseCollector(database Database, alerting Alerting, logger *zap.Logger) *databaseCollector {
	c := &databaseCollector{database: database, logger: logger}
	c.up = c.describe("loopwatch_database_up",
		"Whether this scrape could read Postgres. At 0, the metrics that come from it are absent.")
	c.reconciles = c.describe("loopwatch_reconciles_total",
		"Reconcile passes seen in the logs. The same on every replica.", "cluster", "controller")
	c.conflicts = c.describe("loopwatch_conflicts_total",
		"Writes rejected for a stale version. The same on every replica.", "cluster", "controller")
	c.open = c.describe("loopwatch_incidents_open",
		"Open incidents by current severity. The same on every replica.", "cluster", "controller", "type", "severity")
	c.omitted = c.describe("loopwatch_series_omitted",
		"Series left out of this scrape because the metric reached its cap.", "metric")
	c.alerts = newAlertSeries(c.describe, alerting)
	c.usage = newUsageSeries(c.describe)
	return c
}

func (c *databaseCollector) describe(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, labels, nil)
	c.all = append(c.all, desc)
	return desc
}

// Describe implements [prometheus.Collector].
func (c *databaseCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.all {
		out <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c *databaseCollector) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	totals, alerts, usage, err := c.read()
	if err != nil {
		// A zero here would read as "no incidents" and resolve every alert.
		c.logger.Warn("cannot read metrics from the database", zap.Error(err))
		out.gauge(c.up, 0)
		return
	}
	out.gauge(c.up, 1)
	for _, total := range totals.Controllers {
		out.emit(c.reconciles, prometheus.CounterValue, float64(total.Reconciles), total.Cluster, total.Controller)
		out.emit(c.conflicts, prometheus.CounterValue, float64(total.Conflicts), total.Cluster, total.Controller)
	}
	for labels, incidents := range openSeries(totals) {
		out.gauge(c.open, float64(incidents), labels[:]...)
	}
	c.alerts.collect(out, alerts)
	c.usage.collect(out, usage)
	out.gauge(c.omitted, float64(totals.ControllersOmitted), "loopwatch_reconciles_total")
	out.gauge(c.omitted, float64(totals.ControllersOmitted), "loopwatch_conflicts_total")
	out.gauge(c.omitted, float64(totals.OpenOmitted), "loopwatch_incidents_open")
	out.gauge(c.omitted, float64(alerts.ProblemsOmitted), "loopwatch_problem_objects")
	out.gauge(c.omitted, float64(alerts.ArrivalsOmitted), "loopwatch_last_arrival_timestamp_seconds")
	out.gauge(c.omitted, float64(alerts.SetAsideOmitted), "loopwatch_set_aside_rows")
}

func (c *databaseCollector) read() (totals query.Totals, alerts query.AlertData, usage []query.ClusterUsage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	if totals, err = c.database.Totals(ctx, maxLabelSets); err == nil {
		alerts, err = c.database.AlertData(ctx, maxProblems, maxLabelSets)
	}
	if err == nil {
		usage, err = c.database.Usage(ctx, maxLabelSets)
	}
	return totals, alerts, usage, err
}

type sink chan<- prometheus.Metric

func (s sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.emit(desc, prometheus.GaugeValue, value, labels...)
}

func (s sink) emit(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, printable(labels)...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s <- metric
}

// openSeries gives the open incidents by label values, with zeros for the busiest controllers.
func openSeries(totals query.Totals) map[[4]string]int64 {
	series := make(map[[4]string]int64)
	// With groups omitted, a missing one is no longer known to be zero.
	if totals.OpenOmitted == 0 {
		for _, total := range totals.Controllers[:min(len(totals.Controllers), maxZeroedControllers)] {
			for _, incidentType := range rules.Types() {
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
