package query

import (
	"context"
	"fmt"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Overview holds the totals that the verdict is made from.
type Overview struct {
	// Critical and Warning count the problems that alert, by their current severity.
	// Silenced counts those that would, were they not muted or marked resolved.
	Critical, Warning, Silenced int64
	// Lines counts the records received, and Used those that gave an observation.
	Lines, Used int64
	// LastLine is the latest time on any line.
	LastLine model.Time
	// LastArrival is nil until a record has come.
	LastArrival *time.Time
	// LastLogged is nil until a log line has come.
	LastLogged *time.Time
	// Uncollected is the cluster whose collector has been silent the longest, if that is over [StaleAfter].
	Uncollected string
	// Quietest is the cluster that has gone longest without a record, since QuietSince. For a
	// cluster that has sent logs, audit events and snapshots do not count here. Unread is a cluster
	// in which no line has given an observation.
	Quietest, Unread string
	QuietSince       *time.Time
	// WaitingSince is when these clusters' oldest evidence in the inbox arrived.
	WaitingSince *time.Time
	// Retired tells that there are clusters, and that all of them are retired.
	Retired bool
}

// retiredAfter is how long a cluster must be silent to be left out of Quietest, Unread and Uncollected.
const retiredAfter = 7 * 24 * time.Hour

// Aggregates over a cluster's sources, which the verdict and the alerts share.
const (
	// lastHeard goes by logs alone once there are any, so that nothing else hides that they have stopped.
	lastHeard = `coalesce(max(logged), max(arrived))`
	// lastCollected is null for a cluster with no collector. Of several, each for its own namespace, it
	// goes by the quietest. It leaves out one that another has replaced, or has outlived by retiredAfter.
	lastCollected = `min(arrived) FILTER (WHERE heartbeat @> '{"collector": true}' AND NOT EXISTS (
		SELECT FROM sources other
		WHERE other.cluster = sources.cluster AND other.heartbeat @> '{"collector": true}' AND other.arrived > sources.arrived
			AND ((other.heartbeat ->> 'began')::timestamptz > (sources.heartbeat ->> 'at')::timestamptz - interval '2 minutes'
				OR other.arrived > sources.arrived + interval '7 days')))`
)

// Overview sums up all clusters that are not retired.
func (r *Reader) Overview(ctx context.Context) (Overview, error) { return r.overview(ctx, "") }

func (r *Reader) overview(ctx context.Context, cluster string) (Overview, error) {
	var o Overview
	err := r.pool.QueryRow(ctx, `
		WITH clusters AS (
			SELECT cluster, sum(lines) AS lines, sum(used) AS used, max(last_line) AS last_line, max(arrived) AS arrived,
				max(logged) AS logged, `+lastHeard+` AS heard, `+lastCollected+` AS collected
			FROM sources WHERE `+inCluster+` GROUP BY cluster
		), current AS (SELECT * FROM clusters WHERE arrived > $2)
		SELECT * FROM (
			SELECT count(*) FILTER (WHERE current_severity = 3 AND NOT silenced),
				count(*) FILTER (WHERE current_severity = 2 AND NOT silenced), count(*) FILTER (WHERE silenced)
			FROM (SELECT current_severity, `+silencedAt("$3")+` AS silenced FROM problems WHERE `+inCluster+` AND `+harmfulNow+`) AS open
		) AS harm, (
			SELECT coalesce(sum(lines), 0)::bigint, coalesce(sum(used), 0)::bigint, coalesce(max(last_line), 0), max(arrived), max(logged),
				coalesce((array_agg(cluster ORDER BY collected, cluster) FILTER (WHERE collected > $2 AND collected < $4))[1], '')
			FROM clusters
		) AS input, (
			SELECT coalesce((array_agg(cluster ORDER BY heard))[1], ''), min(heard), coalesce(min(cluster) FILTER (WHERE used = 0), '')
			FROM current
		) AS doubts, (
			SELECT min(head.arrived) FROM shards s, LATERAL (
				SELECT arrived FROM inbox WHERE shard = s.shard AND $1 IN (cluster, '') ORDER BY arrived LIMIT 1) AS head
		) AS backlog, (
			SELECT coalesce(bool_and(`+clusterRetired+`), false) FROM sources WHERE $1 IN (cluster, '')
		) AS retired`, cluster, r.now().Add(-retiredAfter), int64(model.At(r.now())), r.now().Add(-StaleAfter),
	).Scan(&o.Critical, &o.Warning, &o.Silenced, &o.Lines, &o.Used, &o.LastLine, &o.LastArrival, &o.LastLogged, &o.Uncollected,
		&o.Quietest, &o.QuietSince, &o.Unread, &o.WaitingSince, &o.Retired)
	if err != nil {
		return Overview{}, fmt.Errorf("read the overview: %w", err)
	}
	return o, nil
}
