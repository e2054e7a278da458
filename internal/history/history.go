// Package history evaluates evidence as it trickles in, and reaches the findings that
// detect.Analyse would reach from all of it at once.
//
// Each key has a history: its observations in time order, cut into segments that each
// begin with a checkpoint of the detector. New evidence is merged into the segment of its
// time, and the detector runs again from there. So a repeat changes nothing, a late line
// takes its proper place, and the usual case replays only the last few observations.
//
// The latest segment is the head, and is stored with the history. The earlier ones are
// sealed, and stored apart. The package holds no SQL: both come from a [Store].
package history

import (
	"context"
	"math"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// beginning is earlier than any observation.
const beginning = model.Time(math.MinInt64)

// History is all that is kept about one key, except its sealed segments.
type History struct {
	Cluster string
	Key     model.Key
	// Arrived is when evidence last came, and Due when to evaluate again without any, or zero.
	// Due is known only after evaluating.
	Arrived, Due model.Time
	// DeletedUntil is where the segments that retention has deleted ended, or zero. It is not encoded.
	DeletedUntil model.Time

	signatures identity.SignatureSet
	// head holds the latest observations. Its Until is unused.
	head Segment
	// outdated is nil while every sealed segment's checkpoint is current.
	outdated *outdatedCheckpoints
	// candidates is kept only by a key with no namespace, and says where its lines may belong.
	candidates identity.NamespaceCandidates

	// The rest is what has been published to other tables, so that only changes are written again.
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
	// An instant with too many lines for one segment is stored in parts. A segment is found by its
	// time, so each part takes up one of the nanoseconds after the instant. The segment really
	// begins at From - part, and ends at Until - nextPart.
	part, nextPart model.Time
}

// Store is where histories and their sealed segments are kept.
type Store interface {
	// History returns the history with an id, or nil.
	History(ctx context.Context, id model.ID) (*History, error)
	// SameName calls visit for every stored history of one cluster and name, until it fails.
	SameName(ctx context.Context, name model.ID, visit func(*History) error) error
	// SegmentAt returns the first sealed segment that ends after a time, or nil.
	SegmentAt(ctx context.Context, history model.ID, at model.Time) (*Segment, error)
	// PutSegment adds a sealed segment, or replaces the one with the same Until.
	PutSegment(ctx context.Context, of *History, segment *Segment) error
}

// ID identifies the history of a key.
func ID(cluster string, key model.Key) model.ID {
	if !key.Namespace.Known {
		return NameID(cluster, key.Name)
	}
	return model.NewID(cluster, key.Name, key.Namespace.Value)
}

// NameID is shared by the keys of one name, which must be evaluated by one worker at a
// time because a line with no namespace may join any of them. It is also the id of the
// history that holds those lines.
func NameID(cluster, name string) model.ID { return model.NewID(cluster, name) }

// ID identifies the history.
func (h *History) ID() model.ID { return ID(h.Cluster, h.Key) }

// NameID is shared by the histories of one cluster and name.
func (h *History) NameID() model.ID { return NameID(h.Cluster, h.Key.Name) }

func (h *History) hasSealed() bool { return h.head.From != beginning }

// resume returns the detector as it stood before a segment, and the start of its window.
// It knows nothing of other keys.
func (h *History) resume(segment *Segment, config *rules.Config, now model.Time) (*detect.Machine, model.Time, error) {
	machine := detect.NewMachine(h.Cluster, h.Key, identity.Resolve(h.signatures, h.candidates.Resolve(h.signatures)), config, rules.NoLookup{})
	from, err := segment.restore(machine, now)
	return machine, from, err
}
