package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// round is one transaction that moves a shard's evidence from the inbox into its ledgers
// and publishes the verdicts. Either all of it happens or none, so what was acknowledged
// is judged exactly once.
type round struct {
	tx     pgx.Tx
	shard  int16
	now    model.Time
	grain  time.Duration
	logger *zap.Logger

	reader wire.Reader
	writer wire.Writer

	families map[model.ID]*familyWork
	entries  map[model.ID]*model.Entry
	sources  sourceTotals
	// ledgers caches what was read; a nil ledger is one known not to exist.
	ledgers  map[model.ID]*history.History
	segments pendingSegments
	quotas   map[string]*quota
}

type familyWork struct {
	cluster string
	entries []*model.Entry
}

// What to do about a shard that another worker has.
const skipShard, waitForShard = "SKIP LOCKED", ""

// letGoIfFrozen ends the transaction of a replica that has hung, or lost its network, with locks held.
const letGoIfFrozen = `set_config('idle_in_transaction_session_timeout', '30s', true)`

// trustIndexes keeps a round quick while tables grow faster than their statistics. The few
// scans that have no index then look costly, which must not set off the compiler.
const trustIndexes = `set_config('enable_seqscan', 'off', true) || set_config('jit', 'off', true)`

// judgeShard runs a round, unless another worker has the shard.
func (s *Store) judgeShard(ctx context.Context, shard int16) error {
	err := s.inShard(ctx, shard, skipShard, func(ctx context.Context, r *round) error { return r.run(ctx, s) })
	if liesInData(err) {
		s.logger.Warn("judging a shard one name at a time", zap.Int16("shard", shard), zap.Error(err))
		err = s.inShard(ctx, shard, skipShard, func(ctx context.Context, r *round) error { return r.salvage(ctx, s) })
	}
	if err != nil {
		return fmt.Errorf("judge shard %d: %w", shard, err)
	}
	return nil
}

// inShard does some work in a transaction that holds a shard.
func (s *Store) inShard(ctx context.Context, shard int16, ifTaken string, work func(context.Context, *round) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	defer catchPanic(&err)
	return s.transact(ctx, func(tx pgx.Tx) error {
		var schema int
		err := tx.QueryRow(ctx, `
			SELECT `+letGoIfFrozen+` || `+trustIndexes+`, (SELECT max(version) FROM schema_versions) FROM shards WHERE shard = $1 FOR UPDATE `+ifTaken,
			shard).Scan(nil, &schema)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return fmt.Errorf("claim it: %w", err)
		}
		if schema > s.schema {
			// The newer replicas judge. This one would take what they write for damage.
			return s.newerSchema(schema)
		}
		whole := round{shard: shard, now: model.At(s.now()), grain: s.retention.grain(), logger: s.logger}
		return work(ctx, whole.part(tx))
	})
}

// part returns a round of the same shard and time that has no work yet.
func (r *round) part(tx pgx.Tx) *round {
	return &round{
		tx: tx, shard: r.shard, now: r.now, grain: r.grain, logger: r.logger, sources: sourceTotals{},
		families: map[model.ID]*familyWork{}, entries: map[model.ID]*model.Entry{}, ledgers: map[model.ID]*history.History{},
	}
}

func (r *round) run(ctx context.Context, s *Store) error {
	if err := r.drainInbox(ctx, r.readBatch); err != nil {
		return err
	}
	if err := r.loadHistories(ctx); err != nil {
		return err
	}
	if err := r.loadDue(ctx); err != nil {
		return err
	}
	return r.judge(ctx, s)
}

// judge judges the keys on the round's list, and saves the verdicts.
func (r *round) judge(ctx context.Context, s *Store) error {
	if err := r.applyQuotas(ctx, s.maxObjects); err != nil {
		return err
	}
	judge := &history.Evaluator{Store: r, Rules: s.rules, Now: r.now}
	known := &surroundings{round: r, lastLines: map[string]map[model.ID]model.Time{}, rewritten: map[string][]model.ObjectSummary{}}
	for _, family := range r.families {
		judge.Lookup = known.of(ctx, family.cluster)
		if err := errors.Join(judge.Evaluate(ctx, family.cluster, family.entries), known.err); err != nil {
			return err
		}
	}
	if err := r.saveKeys(ctx, &judge.Changes); err != nil {
		return err
	}
	return r.saveTotals(ctx, &judge.Changes)
}

// entry returns the round's entry for a key, which puts the key on the round's list.
func (r *round) entry(cluster string, key model.Key) *model.Entry {
	id := history.ID(cluster, key)
	if entry := r.entries[id]; entry != nil {
		return entry
	}
	entry, family := &model.Entry{Key: key}, history.NameID(cluster, key.Name)
	if r.families[family] == nil {
		r.families[family] = &familyWork{cluster: cluster}
	}
	r.entries[id], r.families[family].entries = entry, append(r.families[family].entries, entry)
	return entry
}

// saveKeys writes the rows that belong to this shard alone.
func (r *round) saveKeys(ctx context.Context, changes *history.Changes) error {
	batch := &pgx.Batch{}
	r.segments.queue(batch, r.shard, r.now)
	r.queueHistories(batch, changes.Histories, false)
	r.queueQuotas(batch, changes.Histories)
	queueObjects(batch, changes)
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save ledgers and objects: %w", err)
	}
	return nil
}

// saveTotals writes what shards share. It comes last and takes one lock, so that rounds
// wait for each other briefly and cannot deadlock.
func (r *round) saveTotals(ctx context.Context, changes *history.Changes) error {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, totalsLock)
	queueCounters(batch, changes.Counts)
	queueImages(batch, changes.Images, r.now)
	r.sources.queue(batch, r.now)
	if batch.Len() == 1 && len(changes.Incidents)+len(changes.Withdrawn) == 0 {
		return nil
	}
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save counters: %w", err)
	}
	return r.saveIncidents(ctx, changes)
}
