package query

import (
	"time"

	"github.com/jackc/pgx/v5"
)

// maxSetAsideRead is how many of the newest rows of set_aside are counted. A bug can fill that
// table quickly, and must not make the scrape that reports it time out.
const maxSetAsideRead = 10_000

// SetAside counts one cluster's rows of one kind in the table set_aside.
type SetAside struct {
	Cluster, Kind string
	Rows          int64
	Latest        time.Time
}

func (d *AlertData) queueSetAside(batch *pgx.Batch, limit int) {
	batch.Queue(`
		SELECT cluster, kind, count(*), max(at), greatest(count(*) OVER () - $1, 0)
		FROM (SELECT cluster, kind, at FROM set_aside ORDER BY id DESC LIMIT $2) AS newest WHERE NOT `+clusterRetired+`
		GROUP BY 1, 2 ORDER BY 4 DESC, 1, 2 LIMIT $1`, limit, maxSetAsideRead,
	).Query(func(rows pgx.Rows) (err error) {
		d.SetAside, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (s SetAside, err error) {
			err = row.Scan(&s.Cluster, &s.Kind, &s.Rows, &s.Latest, &d.SetAsideOmitted)
			return s, err
		})
		return err
	})
}
