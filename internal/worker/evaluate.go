package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

// evaluation is the work of one transaction: the keys to evaluate, with their new evidence.
type evaluation struct {
	tx          *store.ShardTx
	config      *rules.Config
	countLimits func(limit.Hits)
	// entries are indexed by [history.ID], and groups by [history.NameID].
	entries map[model.ID]*model.Entry
	groups  map[model.ID]*nameGroup
	sources store.SourceTotals
}

// nameGroup holds the keys that share a cluster and a name. They are evaluated together, because
// a line with no namespace may belong to any of them.
type nameGroup struct {
	cluster string
	entries []*model.Entry
}

func (w *Worker) newEvaluation(tx *store.ShardTx) *evaluation {
	return &evaluation{
		tx: tx, config: w.config, countLimits: w.countLimits, sources: store.SourceTotals{},
		entries: map[model.ID]*model.Entry{}, groups: map[model.ID]*nameGroup{},
	}
}

// evaluateShard evaluates a shard, unless another worker holds it.
func (w *Worker) evaluateShard(ctx context.Context, shard int16) error {
	claim := store.Claim{Shard: shard}
	err := w.inShard(ctx, claim, w.evaluateAll)
	if causedByData(err) {
		w.logger.Warn("evaluating a shard one name at a time", zap.Int16("shard", shard), zap.Error(err))
		err = w.inShard(ctx, claim, w.isolateFailures)
	}
	if err != nil {
		return fmt.Errorf("evaluate shard %d: %w", shard, err)
	}
	return nil
}

// evaluateAll evaluates the shard's waiting evidence and its due keys together.
func (w *Worker) evaluateAll(ctx context.Context, tx *store.ShardTx) error {
	e := w.newEvaluation(tx)
	if err := tx.DrainInbox(ctx, e.addBatch); err != nil {
		return err
	}
	if err := e.loadHistories(ctx); err != nil {
		return err
	}
	due, err := tx.DueHistories(ctx)
	if err != nil {
		return err
	}
	for _, h := range due {
		e.addKey(h.Cluster, h.Key)
	}
	return e.evaluate(ctx)
}

// addBatch adds a row of the inbox to the work.
func (e *evaluation) addBatch(cluster string, blob []byte) error {
	sources, err := store.DecodeBatch(e.tx.Decoder(), blob, func(key model.Key) *model.Entry { return e.addKey(cluster, key) })
	e.sources.Add(cluster, sources)
	return err
}

// addKey adds a key to the work unless it is there already, and returns its entry.
func (e *evaluation) addKey(cluster string, key model.Key) *model.Entry {
	id := history.ID(cluster, key)
	if entry := e.entries[id]; entry != nil {
		return entry
	}
	entry, name := &model.Entry{Key: key}, history.NameID(cluster, key.Name)
	if e.groups[name] == nil {
		e.groups[name] = &nameGroup{cluster: cluster}
	}
	e.entries[id], e.groups[name].entries = entry, append(e.groups[name].entries, entry)
	return entry
}

// loadHistories reads the keys' histories in one query. A group's id is also that of the history
// of its name with no namespace, which the evaluator asks for too.
func (e *evaluation) loadHistories(ctx context.Context) error {
	ids := make([]model.ID, 0, len(e.entries)+len(e.groups))
	return e.tx.LoadHistories(ctx, slices.AppendSeq(slices.AppendSeq(ids, maps.Keys(e.entries)), maps.Keys(e.groups)))
}

// evaluate runs the detector over the keys, and saves the results.
func (e *evaluation) evaluate(ctx context.Context) error {
	quotas, err := e.applyQuotas(ctx)
	if err != nil {
		return err
	}
	evaluator, lookup := &history.Evaluator{Store: e.tx, Rules: e.config, Now: e.tx.Now()}, e.tx.NewLookup(e.sources)
	for _, group := range e.groups {
		evaluator.Lookup, evaluator.FlowOf = lookup.In(ctx, group.cluster)
		if err := errors.Join(evaluator.Evaluate(ctx, group.cluster, group.entries), lookup.Err()); err != nil {
			return err
		}
	}
	e.countLimits(evaluator.Changes.LimitHits)
	e.countRecreated(quotas, evaluator.Changes.Histories)
	if err := e.tx.SaveKeys(ctx, &evaluator.Changes, quotas); err != nil {
		return err
	}
	return e.tx.SaveTotals(ctx, &evaluator.Changes, e.sources)
}
