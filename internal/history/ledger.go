// Package history judges evidence as it trickles in, and reaches the verdict that
// [detect.Analyse] would reach from all of it at once.
//
// Each key has a ledger: its observations in time order, cut into segments that each
// begin with the detector's state. New evidence is merged into the segment of its time
// and the detector runs again from there, so a repeat changes nothing, a late line takes
// its proper place, and the usual case replays only the last few observations.
// The package holds no SQL: ledgers and segments come from a [Store].
package history

import (
	"context"
	"math"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// beginning is earlier than any observation.
const beginning = model.Time(math.MinInt64)

// History is all that is kept about one key, but for its sealed segments.
type History struct {
	Cluster string
	Key     model.Key
	// Arrived is when evidence last came, and Due when to judge again without any, or zero.
	// Due is known only after judging.
	Arrived, Due model.Time

	cast detect.Cast
	// head holds the latest observations. Its Until is unused.
	head Segment
	// namesakes is kept by the ledger of a name with no namespace.
	namesakes detect.Namesakes

	objects   []publishedObject
	incidents []publishedIncident
	counted   []detect.ControllerCounts
	images    []publishedImage
}

// Segment is the observations of one key from From up to Until.
type Segment struct {
	From, Until model.Time
	// State is the detector's checkpoint before the first observation.
	State        []byte
	Observations []model.Observation
}

// Store is where ledgers and their sealed segments are kept.
type Store interface {
	// History returns the ledger with an id, or nil.
	History(ctx context.Context, id model.ID) (*History, error)
	// Family returns every ledger of one cluster and name.
	SameName(ctx context.Context, family model.ID) ([]*History, error)
	// SegmentAt returns the first sealed segment that ends after a time, or nil.
	SegmentAt(ctx context.Context, ledger model.ID, at model.Time) (*Segment, error)
	// PutSegment adds a sealed segment, or replaces the one with the same Until.
	PutSegment(ctx context.Context, ledger model.ID, segment *Segment) error
}

// ID identifies the ledger of a key.
func ID(cluster string, key model.Key) model.ID {
	if !key.Namespace.Known {
		return NameID(cluster, key.Name)
	}
	return model.NewID(cluster, key.Name, key.Namespace.Value)
}

// NameID is shared by the keys of one name, which must be judged by one worker at a
// time because a line with no namespace may join any of them. It is also the id of the
// ledger that holds those lines.
func NameID(cluster, name string) model.ID { return model.NewID(cluster, name) }

// ID identifies the ledger.
func (l *History) ID() model.ID { return ID(l.Cluster, l.Key) }

// Family is the id of the ledger's family.
func (l *History) NameID() model.ID { return NameID(l.Cluster, l.Key.Name) }

func (l *History) hasSealed() bool { return l.head.From != beginning }

// resume returns the detector as it stood before a segment, with no surroundings, and the
// earliest time that it judges.
func (l *History) resume(segment *Segment, rules *detect.Rules, now model.Time) (*detect.Machine, model.Time, error) {
	machine := detect.NewMachine(l.Cluster, l.Key, detect.Resolve(l.cast, l.namesakes.Homes(l.cast)), rules, detect.NoLookup{})
	if err := machine.Restore(segment.State); err != nil {
		return nil, 0, err
	}
	return machine, machine.SetWindow(segment.From, now), nil
}
