// Package store holds all of the SQL. Replicas keep nothing of their own: Postgres holds
// the state and hands out the work. No statement relies on its session, so a pooler in
// transaction mode may stand between.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect"
)

// ErrNotFound is the error for an id that names nothing.
var ErrNotFound = errors.New("not found")

const (
	// minConnections leaves room for requests beside the workers, however few the cores.
	minConnections = 12
	connectTimeout = 5 * time.Second
	startTimeout   = 15 * time.Second
)

// Keys of transaction-level advisory locks.
const (
	migrationLock int64 = 0x6c6f6f7077000001 + iota
	// totalsLock guards the rows that all shards share: problems, counters and sources.
	totalsLock
)

// Options configure a [Store]. Only URL is required.
type Options struct {
	URL       string
	Rules     *detect.Rules
	Retention Retention
	// MaxObjects caps the objects of one cluster.
	MaxObjects int64
	Now        func() time.Time
	Logger     *zap.Logger
}

// Store is loopwatch's database.
type Store struct {
	pool       *pgxpool.Pool
	rules      *detect.Rules
	retention  Retention
	maxObjects int64
	now        func() time.Time
	logger     *zap.Logger
	health     *health
	// schema is the version that this program migrates to.
	schema int
	// wake tells this replica's worker of new evidence. Other replicas find it by polling.
	wake chan struct{}
	// appending counts the batches on their way in.
	appending atomic.Int64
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
	s := &Store{pool: pool, rules: options.Rules, now: options.Now, logger: options.Logger, wake: make(chan struct{}, 1)}
	s.retention.Detail = cmp.Or(options.Retention.Detail, DefaultRetention().Detail)
	s.retention.History = cmp.Or(options.Retention.History, DefaultRetention().History)
	s.maxObjects = cmp.Or(options.MaxObjects, DefaultMaxObjects)
	if s.rules == nil {
		s.rules = detect.DefaultRules()
	}
	if s.now == nil {
		s.now = time.Now
	}
	if s.logger == nil {
		s.logger = zap.NewNop()
	}
	if err := s.migrate(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	s.health = watchHealth(ctx, pool, s.logger)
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

// reach tells a database that is away from one that fails to migrate.
func (s *Store) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.pool.Ping(ctx); err != nil {
		c := s.pool.Config().ConnConfig
		return fmt.Errorf("cannot reach Postgres at %s, port %d; start again once it accepts connections: %w", c.Host, c.Port, err)
	}
	return nil
}

// transact sets the isolation that the locks rely on, whatever the server's default:
// a statement must see what was committed while its transaction waited.
func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work)
}

// Close waits for the queries under way and disconnects.
func (s *Store) Close() {
	s.health.stop()
	s.pool.Close()
}
