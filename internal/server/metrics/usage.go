package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopwatch/loopwatch/internal/store/query"
)

// usageSeries show how near the clusters are to their cap on objects.
type usageSeries struct {
	objects, limit, dropped *prometheus.Desc
}

func newUsageSeries(describe func(name, help string, labels ...string) *prometheus.Desc) usageSeries {
	return usageSeries{
		objects: describe("loopwatch_cluster_objects", "Objects that count against a cluster's cap. The same on every replica.", "cluster"),
		limit:   describe("loopwatch_cluster_objects_limit", "The cap on one cluster's objects, from --max-objects."),
		dropped: describe("loopwatch_observations_dropped_total",
			"Observations about new objects that a cluster's cap left no room for. The same on every replica.", "cluster"),
	}
}

func (s usageSeries) collect(out sink, usage []query.ClusterUsage) {
	for _, u := range usage {
		out.gauge(s.objects, float64(u.Objects), u.Cluster)
		out.emit(s.dropped, prometheus.CounterValue, float64(u.Dropped), u.Cluster)
	}
	if len(usage) > 0 {
		out.gauge(s.limit, float64(usage[0].Limit))
	}
}
