package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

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

// evaluateAll evaluates waiting evidence and due keys together.
func (w *Worker) evaluateAll(ctx context.Context, tx *store.ShardTx, size roundSize) (more bool, err error) {
	e := w.newEvaluation(tx)
	if more, err = e.takeWork(ctx, size); err != nil {
		return false, err
	}
	return more, e.evaluate(ctx)
}

// queueAllAsSlow gives each name of a round a transaction of its own.
func (w *Worker) queueAllAsSlow(ctx context.Context, tx *store.ShardTx, size roundSize) (more bool, err error) {
	e := w.newEvaluation(tx)
	if more, err = e.takeWork(ctx, size); err != nil {
		return false, err
	}
	for _, group := range e.groups {
		if err := tx.Requeue(ctx, group.cluster, group.entries); err != nil {
			return false, err
		}
	}
	return more, tx.SaveTotals(ctx, &history.Changes{}, e.sources)
}

// takeWork takes a round's share of the inbox and of the due keys, and reads their histories.
func (e *evaluation) takeWork(ctx context.Context, size roundSize) (more bool, err error) {
	if err := e.tx.DrainInbox(ctx, func(cluster string, blob []byte) (bool, error) {
		err := e.addBatch(cluster, blob)
		return !e.full(size), err
	}); err != nil {
		return false, err
	}
	more = e.full(size)
	if err := e.passOn(ctx); err != nil {
		return false, err
	}
	due, err := e.tx.DueHistories(ctx, size.keys/2)
	if err != nil {
		return false, err
	}
	if more = more || len(due) == size.keys/2; size.smallest() {
		size.historyBytes = math.MaxInt
	}
	return more, e.loadHistories(ctx, due, size.historyBytes)
}

// passOn removes from the work what [store.Unsorted] had for shards that the transaction does not hold.
func (e *evaluation) passOn(ctx context.Context) error {
	byCluster := map[string][]*model.Entry{}
	for name, group := range e.groups {
		if e.tx.Holds(name) {
			continue
		}
		byCluster[group.cluster] = append(byCluster[group.cluster], group.entries...)
		delete(e.groups, name)
		for _, entry := range group.entries {
			delete(e.entries, history.ID(group.cluster, entry.Key))
		}
	}
	for cluster, entries := range byCluster {
		if err := e.tx.PassOn(ctx, cluster, entries); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) full(size roundSize) bool {
	return len(e.entries) >= size.keys || e.tx.Decoder().Size() >= size.inboxBytes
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

// loadHistories reads the keys' histories and the due ones in one query, and adds the due keys to
// the work. A group's id is also that of the history of its name with no namespace, which the
// evaluator asks for too.
func (e *evaluation) loadHistories(ctx context.Context, due []model.ID, maxBytes int) error {
	ids := slices.AppendSeq(slices.AppendSeq(slices.Clip(due), maps.Keys(e.entries)), maps.Keys(e.groups))
	if err := e.tx.LoadHistories(ctx, ids, maxBytes); err != nil {
		return err
	}
	for _, id := range due {
		if e.entries[id] != nil || !e.tx.Loaded(id) {
			continue
		}
		cluster, key, err := e.tx.KeyOf(id)
		if err != nil {
			return err
		}
		e.addKey(cluster, key)
	}
	return nil
}

// evaluate runs the detector over the keys, and saves the results.
func (e *evaluation) evaluate(ctx context.Context) error {
	evaluator := &history.Evaluator{Store: e.tx, Rules: e.config, Now: e.tx.Now(), Brief: !e.tx.OnSlowName()}
	lookup := e.tx.NewLookup(e.sources)
	for name, group := range e.groups {
		evaluator.Lookup, evaluator.FlowOf = lookup.In(ctx, group.cluster)
		var err error
		if !e.tx.LeavesAlone(name) {
			err = e.evaluateGroup(ctx, evaluator, group)
		}
		slow := errors.Is(err, history.ErrSlow)
		if slow {
			evaluator.Changes.LimitHits.Count(limit.Replay)
		}
		if slow || e.tx.LeavesAlone(name) { // Evaluating may have found that it is locked.
			err = e.tx.Requeue(ctx, group.cluster, group.entries)
		}
		if err := cmp.Or(err, lookup.Err(), ctx.Err()); err != nil {
			return err
		}
	}
	e.countLimits(evaluator.Changes.LimitHits)
	if err := e.tx.SaveKeys(ctx, &evaluator.Changes); err != nil {
		return err
	}
	return e.tx.SaveTotals(ctx, &evaluator.Changes, e.sources)
}

func (e *evaluation) evaluateGroup(ctx context.Context, evaluator *history.Evaluator, group *nameGroup) error {
	if err := e.applyQuota(ctx, group); err != nil || len(group.entries) == 0 {
		return err
	}
	changes := &evaluator.Changes
	earlier := len(changes.Incidents)
	changes.Histories = nil
	if err := evaluator.Evaluate(ctx, group.cluster, group.entries); err != nil {
		return err
	}
	if err := e.countNewKeys(ctx, changes.Histories); err != nil {
		return err
	}
	return e.tx.PutName(ctx, changes.Histories, changes.Incidents[earlier:])
}
