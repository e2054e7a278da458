// Package counting tells how many passes and conflicts an object's lines stand for, and how
// each pass ended. One pass logs many lines, and one rejected write is often logged several
// times and audited too.
//
// Its types are part of the detector's checkpoint, so their cbor keys must stay.
package counting

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// maxStreams is how many of a controller's pods are told apart at once.
	maxStreams      = 4
	activePodWithin = time.Minute
	// maxImages is how many of the latest images are remembered.
	maxImages = 8
)

// Listener is told what a [Tracker] makes of the lines.
type Listener interface {
	// PassBegan is called for a pass's first line. Alternated tells that its pod has run
	// passes before, and that another pod ran the previous one.
	PassBegan(line *model.Observation, alternated bool)
	// LineKept is called for each line that has its raw text.
	LineKept(line *model.Observation)
	// PassRejected is called once for a pass that lost a write to a conflict.
	PassRejected(line *model.Observation)
	// PassFailed is called for each line that tells of a failure other than a conflict.
	// The pass is nil if the line belongs to none that is still current.
	PassFailed(pass *Pass, line *model.Observation)
	// PassSucceeded is called once a pass is over, unless it or a later one has failed.
	PassSucceeded(pass *Pass)
}

// Options tie a [Tracker] to its object.
type Options struct {
	Key model.Key
	// MaxGap is the longest time between two failures of one [Streak], and MaxSlowGap of one [Run].
	MaxGap, MaxSlowGap time.Duration

	Listener Listener
	Reached  *limit.Set
}

// Tracker follows one controller's passes on one object.
type Tracker struct {
	// Workload and LastSource began the latest pass.
	Workload   model.Workload `cbor:"Workload"`
	LastSource model.ID       `cbor:"LastSource"`
	// Counted leaves out the passes without ids, which Streams hold. See [Tracker.Counts].
	Counted model.Counts `cbor:"Counts"`
	// Streams are ordered by when they last began a pass.
	Streams []*stream `cbor:"Streams"`
	PassIDs passIDs   `cbor:"Recent"`
	// Images are the latest that passes ran in.
	Images   []model.ImageRun `cbor:"Images,omitempty"`
	Outcomes Outcomes         `cbor:"Record"`

	options Options `cbor:"-"`
}

// stream is the lines of one source, which runs one pass at a time for an object.
type stream struct {
	Source  model.ID     `cbor:"Source"`
	HasIDs  bool         `cbor:"HasIDs"`
	Phrases phraseCounts `cbor:"Tallies,omitempty"`
	Current Pass         `cbor:"Current"`
	// HasRun tells that the source has begun a pass.
	HasRun bool `cbor:"Began"`
	// FailedBetween is the latest failure that belongs to no pass.
	FailedBetween model.Time `cbor:"FailedBetween,omitempty"`
}

// Configure must be called on a new or decoded Tracker before it takes lines.
func (t *Tracker) Configure(options Options) { t.options = options }

// Counts returns the totals so far.
func (t *Tracker) Counts() model.Counts {
	counts := t.Counted
	for _, s := range t.Streams {
		counts.Reconciles += s.Phrases.passes()
	}
	counts.Failures = min(counts.Failures, counts.Reconciles)
	return counts
}

func (t *Tracker) stream(line *model.Observation) *stream {
	source := line.Source.ID()
	for i := len(t.Streams) - 1; i >= 0; i-- {
		if t.Streams[i].Source == source {
			return t.Streams[i]
		}
	}
	if len(t.Streams) >= maxStreams {
		// A pod that has long been quiet was replaced, so nothing is lost with it.
		if line.Time.Sub(t.Streams[0].Current.Last) <= activePodWithin {
			t.options.Reached.Add(limit.Pods)
		}
		t.Counted.Reconciles += t.Streams[0].Phrases.passes()
		t.Streams = slices.Delete(t.Streams, 0, 1)
	}
	added := &stream{Source: source}
	t.Streams = append(t.Streams, added)
	return added
}

// switchTo notes that a stream began a pass, and reports whether it is back after another
// pod's turn. A rolling restart hands over once, while replicas with no leader alternate.
func (t *Tracker) switchTo(s *stream) (alternated bool) {
	if t.LastSource == s.Source {
		return false
	}
	alternated = s.HasRun
	s.HasRun, t.LastSource = true, s.Source
	t.Streams = append(slices.DeleteFunc(t.Streams, func(other *stream) bool { return other == s }), s)
	return alternated
}

// countForImage counts a pass. An image that takes over again has been rolled back to, unless its
// pod is only taking another turn.
func (t *Tracker) countForImage(image string, at model.Time, alternated bool) {
	if image == "" {
		return
	}
	index := slices.IndexFunc(t.Images, func(run model.ImageRun) bool { return run.Image == image })
	if index < 0 {
		t.Images = append(slices.Delete(t.Images, 0, max(0, len(t.Images)-maxImages+1)), model.ImageRun{Image: image, FirstSeen: at})
		index = len(t.Images) - 1
	} else if !alternated && slices.ContainsFunc(t.Images, func(run model.ImageRun) bool { return run.LastSeen > t.Images[index].LastSeen }) {
		t.Images[index].Returned = at
	}
	t.Images[index].Passes++
	t.Images[index].LastSeen = at
}

// countFailedForImage counts a pass that has failed or lost a write, once. A tentative failure
// waits until the pass is over, since what has been counted cannot be taken back.
func (t *Tracker) countFailedForImage(pass *Pass, image string) {
	switch {
	case pass.CountedFailed || !pass.Failed && !pass.Rejected:
	case pass.Tentative && !pass.Rejected && !pass.Settled:
		pass.TentativeIn = image
	default:
		pass.CountedFailed = true
		if at := slices.IndexFunc(t.Images, func(run model.ImageRun) bool { return run.Image == image }); at >= 0 {
			t.Images[at].Failed++
		}
	}
}
