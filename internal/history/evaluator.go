package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A provisional finding may change with evidence about other keys, so its key is evaluated
// again, at gaps that double. That goes on while the incident is open, and otherwise for
// recheckEndedFor after the key's own evidence came.
const (
	firstRecheck    = 500 * time.Millisecond
	recheckEndedFor = 10 * time.Minute
	longestRecheck  = 5 * time.Minute
)

// Evaluator brings histories up to date. It gathers what has to be stored in Changes.
type Evaluator struct {
	Store  Store
	Rules  *rules.Config
	Lookup rules.ClusterLookup
	// FlowOf tells how a source's lines arrive. Without it, every source is on time.
	FlowOf func(model.Workload) Flow
	Now    model.Time
	// Brief makes Evaluate return [ErrSlow] for a name that needs a long replay.
	Brief   bool
	Changes Changes

	rereads rereads
}

// Changes are what has to be stored. Sealed segments are not among them: they go straight to the [Store].
type Changes struct {
	Histories   []*History
	Objects     []*Object
	GoneObjects []model.ID
	Incidents   []Incident
	Withdrawn   []Withdrawal
	// Counts are the increases of the counters.
	Counts map[Counter]model.Counts
	Images map[ImageKey]*Image
	// LimitHits counts the keys that got new evidence and reached a limit of the detector.
	LimitHits limit.Hits
}

// Object is a new or changed object, and the history that it came from.
type Object struct {
	model.ObjectSummary
	History model.ID
	Arrived model.Time
	// OnlyCounts tells that nothing else has changed but LastSeen.
	OnlyCounts bool
}

// Incident is a new or changed incident. It has its id, and no problem yet.
type Incident struct {
	rules.Finding
	History model.ID
	Arrived model.Time
	// Body is the incident in JSON, and Lines its evidence, which the Finding no longer has.
	Body, Lines []byte
}

// Withdrawal is an incident that later evidence undid, or merged into Target.
type Withdrawal struct {
	ID, Target model.ID
}

// Counter names one series of the totals.
type Counter struct {
	Cluster, Controller string
}

// evaluation is one key's history while it is being evaluated.
type evaluation struct {
	*History
	isNew bool
	// before and namespacesBefore are the signatures and the joins at the last evaluation.
	before                       identity.SignatureSet
	namespacesBefore, namespaces identity.ResolvedNamespaces
	arrivals                     []model.Observation
	// unjoined are the signatures whose observations no longer belong here.
	unjoined []model.ID
	reached  limit.Set

	// The replay has seen observations from replayedFrom on, and all of them from wholeFrom on.
	// Those differ where it began within an instant that is stored in parts.
	replayedFrom, wholeFrom model.Time
	result                  detect.Result
}

func (w *evaluation) admit(observations []model.Observation, now model.Time) {
	// It works on a copy, so that the caller can still queue the evidence again.
	earlier, all := len(w.arrivals), append(w.arrivals, observations...) //nolint:gocritic // The result is stored on the next line.
	w.Arrived, w.arrivals = now, all[:earlier+len(w.signatures.Admit(all[earlier:], &w.reached))]
}

// nameGroup is the keys of one name that are being evaluated together.
type nameGroup struct {
	cluster string
	keys    []*evaluation
	byKey   map[model.Key]*evaluation
}

// Evaluate takes the entries of one cluster and name. An entry with no observations is a
// key whose Due time has come. After an error, the histories that it has read are spoilt.
func (e *Evaluator) Evaluate(ctx context.Context, cluster string, entries []*model.Entry) error {
	e.rereads.nextName()
	g := &nameGroup{cluster: cluster, byKey: make(map[model.Key]*evaluation, len(entries))}
	for _, entry := range entries {
		w, err := e.open(ctx, g, entry.Key)
		if err != nil {
			return err
		}
		if len(entry.Observations) > 0 {
			w.admit(entry.Observations, e.Now)
		}
	}
	if err := e.join(ctx, g, entries[0].Key.Name); err != nil {
		return err
	}
	for _, w := range g.keys {
		if err := e.replay(ctx, w); err != nil {
			return fmt.Errorf("evaluate %s in %s: %w", w.Key.Path(), cluster, err)
		}
	}
	if err := e.putHeldSegments(ctx); err != nil {
		return err
	}
	for _, w := range g.keys {
		if w.Due = e.due(w); w.outdated != nil {
			w.Due = model.Sooner(w.Due, w.outdated.rewriteAt)
		}
		if w.Arrived == e.Now {
			e.Changes.LimitHits.Count(w.reached | w.result.Limits)
		}
		e.publishObjects(w)
		e.publishImages(w)
		e.Changes.Histories = append(e.Changes.Histories, w.History)
	}
	e.publishCounts(g)
	if err := e.publishIncidents(g); err != nil {
		return err
	}
	for _, w := range g.keys {
		w.forgetRetired()
	}
	return nil
}

// open adds a key to the group, unless it is there already.
func (e *Evaluator) open(ctx context.Context, g *nameGroup, key model.Key) (*evaluation, error) {
	if w := g.byKey[key]; w != nil {
		return w, nil
	}
	stored, err := e.Store.History(ctx, ID(g.cluster, key))
	if err != nil {
		return nil, err
	}
	w := &evaluation{History: stored}
	if stored == nil {
		w.History, w.isNew = &History{Cluster: g.cluster, Key: key, head: Segment{From: beginning}}, true
	}
	w.before = slices.Clone(w.signatures)
	w.namespacesBefore = w.candidates.Resolve(w.before)
	g.keys, g.byKey[key] = append(g.keys, w), w
	return w, nil
}

// due returns when to evaluate a key again if no evidence comes for it, or zero.
func (e *Evaluator) due(w *evaluation) model.Time {
	waited := e.Now.Sub(w.Arrived)
	if !slices.ContainsFunc(w.result.Findings, func(f rules.Finding) bool {
		return f.Provisional && (f.State == model.StateOpen || waited < recheckEndedFor)
	}) {
		return w.result.Due
	}
	return model.Sooner(w.result.Due, e.Now.Add(min(max(firstRecheck, waited), longestRecheck)))
}
