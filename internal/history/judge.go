package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A verdict that waits for news from other keys is looked at again, less and less often,
// for this long after its own evidence came. An open incident's is looked at for as long as it is open.
const (
	firstLook   = 500 * time.Millisecond
	waitForNews = 10 * time.Minute
	rarestLook  = 5 * time.Minute
)

// Evaluator brings ledgers up to date. It gathers what has to be stored in Changes.
type Evaluator struct {
	Store   Store
	Rules   *detect.Rules
	Lookup  detect.ClusterLookup
	Now     model.Time
	Changes Changes
}

// Changes are what judging did, but for the segments that it put on the shelf.
type Changes struct {
	Histories   []*History
	Objects     []Object
	GoneObjects []model.ID
	Incidents   []Incident
	Withdrawn   []Withdrawal
	// Counts are the increases of the counters.
	Counts map[Counter]model.Counts
	Images map[ImageKey]*Image
}

// Object is a new or changed object, and the ledger that it came from.
type Object struct {
	model.ObjectSummary
	History model.ID
}

// Incident is a new or changed incident. It has its id, and no problem yet.
type Incident struct {
	detect.Finding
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

// work is one ledger being judged.
type work struct {
	*History
	isNew bool
	// before is the cast, and homesBefore the joins, that the ledger was last judged under.
	before             detect.Cast
	homesBefore, homes detect.Homes
	arrivals           []model.Observation
	// unjoined are the signatures whose observations no longer belong here.
	unjoined []model.ID

	replayedFrom model.Time
	verdict      detect.Verdict
}

func (w *work) admit(observations []model.Observation, now model.Time) {
	useful := w.cast.Admit(observations)
	if w.Arrived = now; w.arrivals == nil {
		w.arrivals = useful
	} else {
		w.arrivals = append(w.arrivals, useful...)
	}
}

// family is the ledgers of one name that are being judged.
type family struct {
	cluster string
	works   []*work
	byKey   map[model.Key]*work
}

// Family judges keys of one cluster and name. An entry with no observations is a key
// that has fallen due.
func (j *Evaluator) Evaluate(ctx context.Context, cluster string, entries []*model.Entry) error {
	f := &family{cluster: cluster, byKey: make(map[model.Key]*work, len(entries))}
	for _, entry := range entries {
		w, err := j.open(ctx, f, entry.Key)
		if err != nil {
			return err
		}
		if len(entry.Observations) > 0 {
			w.admit(entry.Observations, j.Now)
		}
	}
	if err := j.join(ctx, f, entries[0].Key.Name); err != nil {
		return err
	}
	for _, w := range f.works {
		if err := j.replay(ctx, w); err != nil {
			return fmt.Errorf("judge %s in %s: %w", w.Key.Path(), cluster, err)
		}
		w.Due = j.due(w)
		j.publishObjects(w)
		j.publishImages(w)
		j.Changes.Histories = append(j.Changes.Histories, w.History)
	}
	j.publishCounts(f)
	if err := j.publishIncidents(f); err != nil {
		return err
	}
	for _, w := range f.works {
		w.forgetRetired()
	}
	return nil
}

// open brings a key into the family's work.
func (j *Evaluator) open(ctx context.Context, f *family, key model.Key) (*work, error) {
	if w := f.byKey[key]; w != nil {
		return w, nil
	}
	stored, err := j.Store.History(ctx, ID(f.cluster, key))
	if err != nil {
		return nil, err
	}
	w := &work{History: stored}
	if stored == nil {
		w.History, w.isNew = &History{Cluster: f.cluster, Key: key, head: Segment{From: beginning}}, true
	}
	w.before = slices.Clone(w.cast)
	w.homesBefore = w.namesakes.Homes(w.before)
	f.works, f.byKey[key] = append(f.works, w), w
	return w, nil
}

func (j *Evaluator) due(w *work) model.Time {
	due, waited := w.verdict.Due, j.Now.Sub(w.Arrived)
	if !w.verdict.Watching && (!w.verdict.Waiting || waited >= waitForNews) {
		return due
	}
	if look := j.Now.Add(min(max(firstLook, waited), rarestLook)); due == 0 || look < due {
		return look
	}
	return due
}
