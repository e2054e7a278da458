// Package store holds the SQL that writes, and its package query the SQL that reads. Replicas keep
// no state of their own: it is all in Postgres. No statement relies on its session, so a connection
// pooler in transaction mode works.
package store

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const (
	// minConnections leaves connections for requests beside those of the worker, even with few
	// cores.
	minConnections = 12
	connectTimeout = 5 * time.Second
	startTimeout   = 15 * time.Second
)

// Options configure a [Store]. Only URL is required.
type Options struct {
	URL string
	// Rules are those that an object's timeline is replayed under.
	Rules *rules.Config
	// MaxObjects caps the objects of one cluster.
	MaxObjects int64
	// PodLabels are the keys of the pod labels to keep. The rest are not stored.
	PodLabels []string
	Now       func() time.Time
	Logger    *zap.Logger
}

// Store is loopwatch's database. It is safe for concurrent use.
type Store struct {
	*query.Reader
	pool       *pgxpool.Pool
	maxObjects int64
	podLabels  []string
	now        func() time.Time
	logger     *zap.Logger
	health     *health
	// schema is the version that this program migrates to.
	schema int
	// wake tells this replica's worker of new evidence. Other replicas find it by polling.
	wake chan struct{}
	// [Store.Waiting] resets these, and [Store.Append] adds to them. No result depends on them.
	unsortedRows, appendedBytes atomic.Int64
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, options Options) (*Store, error) {
	config, err := poolConfig(options.URL)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	s := &Store{pool: pool, podLabels: options.PodLabels, now: options.Now, logger: options.Logger, wake: make(chan struct{}, 1)}
	s.maxObjects = cmp.Or(options.MaxObjects, DefaultMaxObjects)
	if s.now == nil {
		s.now = time.Now
	}
	if s.logger == nil {
		s.logger = zap.NewNop()
	}
	s.Reader = query.NewReader(pool, cmp.Or(options.Rules, rules.Defaults()), s.maxObjects, s.now)
	if err := s.migrate(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	s.health = startProbes(ctx, pool, s.logger)
	return s, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	// The pool's own settings are gone from config by now; a plain parse keeps them.
	if plain, err := pgx.ParseConfig(url); err == nil && plain.RuntimeParams["pool_max_conns"] == "" {
		config.MaxConns = max(config.MaxConns, minConnections)
	}
	connection := config.ConnConfig
	if connection.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		connection.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // Named statements are session state.
	}
	if connection.ConnectTimeout == 0 {
		connection.ConnectTimeout = connectTimeout
	}
	if connection.RuntimeParams["application_name"] == "" {
		connection.RuntimeParams["application_name"] = "loopwatch"
	}
	return config, nil
}

// reach checks the connection first, so that an unreachable database is not reported as a failed
// migration.
func (s *Store) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.pool.Ping(ctx); err != nil {
		c := s.pool.Config().ConnConfig
		if FailureOf(err) == Refused {
			return fmt.Errorf("the user %q was refused by Postgres; check its password, and that it may connect to the database %q: %w", c.User, c.Database, err)
		}
		return fmt.Errorf("cannot reach Postgres at %s, port %d; start again once it accepts connections: %w", c.Host, c.Port, err)
	}
	return nil
}

// transact sets the isolation that the locks rely on, whatever the server's default:
// a statement must see what was committed while its transaction waited.
func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return explainLock(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work))
}

// Close disconnects. It waits only briefly for the queries under way, since Postgres may never answer.
func (s *Store) Close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.health.stop()
		s.pool.Close()
	}()
	select {
	case <-closed:
	case <-time.After(probeTimeout):
	}
}

// Now is the time by which arrivals and deadlines are measured.
func (s *Store) Now() time.Time { return s.now() }
