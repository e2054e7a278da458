package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// An ended episode stays in the state this long, in case a later one is the same story.
	episodeMemory = 10 * time.Minute
	maxEpisodes   = 12

	// standingFor is how long a stall or a wrong status stands with no new evidence.
	standingFor = 7 * 24 * time.Hour
	// What one snapshot shows and the next undoes within this time was one stream of
	// changes, read from a file.
	sameArrival = 5 * time.Second

	// An episode keeps its first and its latest lines, and its latest images.
	firstEvidence, maxEvidence = 2, 4
	maxImages                  = 8
)

// episode is a span of time in which one rule held for one object. It becomes an
// incident unless it is part of another episode's story.
type episode struct {
	Type  model.IncidentType `cbor:"Type"`
	First model.Time         `cbor:"First"`
	Last  model.Time         `cbor:"Last"`
	// Opens is when the episode becomes an incident unless it is dropped first, or zero if it is one.
	Opens model.Time `cbor:"Opens,omitempty"`
	// Noticed is the time of the snapshot that opened it, if one did.
	Noticed model.Time `cbor:"Noticed,omitempty"`
	// Until is when the episode ends unless more evidence comes.
	Until  model.Time `cbor:"Until"`
	Closed bool       `cbor:"Closed"`
	// Recovered tells that the object's own later lines show the trouble to be over.
	Recovered bool           `cbor:"Recovered"`
	Count     int64          `cbor:"Count"`
	Highest   model.Severity `cbor:"Highest"`
	Current   model.Severity `cbor:"Current"`
	// Untimed tells that some of its lines had no time, so that no rate is known.
	Untimed bool `cbor:"Untimed"`

	Actor    actor          `cbor:"Actor"`
	Workload model.Workload `cbor:"Workload"`
	// Guessed tells that no log line has named the actor.
	Guessed  bool             `cbor:"Guessed,omitempty"`
	Site     string           `cbor:"Site"`
	Error    string           `cbor:"Error"`
	Images   []string         `cbor:"Images"`
	Evidence []model.Evidence `cbor:"Evidence"`
	// Managers and Flip are what snapshots showed of the writers at the time.
	Managers []string    `cbor:"Managers,omitempty"`
	Flip     *model.Flip `cbor:"Flip,omitempty"`

	Conflict  *conflictState  `cbor:"Conflict,omitempty"`
	HotLoop   *hotLoopState   `cbor:"HotLoop,omitempty"`
	ErrorLoop *errorLoopState `cbor:"ErrorLoop,omitempty"`
	Stalled   *stalledState   `cbor:"Stalled,omitempty"`
	Mismatch  *mismatchState  `cbor:"Mismatch,omitempty"`
}

func (o *object) open(kind model.IncidentType, l *lane, first model.Time, source *model.Source) *episode {
	e := &episode{Type: kind, First: first, Actor: l.Actor, Workload: source.Workload()}
	o.Episodes = append(o.Episodes, e)
	return e
}

// ongoing returns the open episode of a type, or nil.
func (o *object) ongoing(kind model.IncidentType) *episode {
	for _, e := range o.Episodes {
		if e.Type == kind && !e.Closed {
			return e
		}
	}
	return nil
}

// attribute gives an episode that the cluster's evidence opened to the controller that logs it.
func (e *episode) attribute(who actor, source *model.Source) {
	if e.Guessed {
		e.Actor, e.Workload, e.Guessed = who, source.Workload(), false
	}
}

// advance opens and ends the episodes whose time has come. Standing ones end only if their
// Until is before standing, since old evidence may have only just arrived.
func (o *object) advance(now, standing model.Time) {
	o.settleOver(now, false)
	for _, e := range o.Episodes {
		if e.Opens != 0 && now >= e.Opens {
			e.Opens = 0
		}
		if !e.Closed && now >= e.Until && (!e.stands() || standing >= e.Until) {
			e.Closed, e.Current = true, model.SeverityNone
		}
	}
}

// stands reports whether the episode is a state, which lasts with no evidence, and not an activity.
func (e *episode) stands() bool {
	return e.Type == model.TypeStalled || e.Type == model.TypeStatusMismatch
}

// stand renews a standing episode.
func (e *episode) stand(at model.Time) {
	e.Last, e.Until = at, at.Add(standingFor)
	e.rate(model.SeverityWarning)
}

// recover ends an episode on evidence that the trouble is over.
func (o *object) recover(e *episode, at model.Time) {
	if e.Opens != 0 || e.Noticed != 0 && at.Sub(e.Noticed) < sameArrival {
		o.drop(e)
		return
	}
	e.Closed, e.Recovered, e.Current, e.Until = true, true, model.SeverityNone, max(at, e.Last)
}

// drop forgets an episode that never was an incident.
func (o *object) drop(e *episode) {
	o.Episodes = slices.DeleteFunc(o.Episodes, func(other *episode) bool { return other == e })
}

func (e *episode) rate(severity model.Severity) {
	e.Current, e.Highest = severity, max(e.Highest, severity)
}

// note keeps what a line adds to the episode's evidence.
func (e *episode) note(observation *model.Observation) {
	if !observation.Signature.Action.FromCluster() && e.Type != model.TypeHotLoop {
		e.noteImage(observation.Source)
	}
	if observation.Text == "" {
		return
	}
	if len(e.Evidence) == maxEvidence {
		e.Evidence = slices.Delete(e.Evidence, firstEvidence, firstEvidence+1)
	}
	e.Evidence = append(e.Evidence, evidenceOf(observation))
}

func evidenceOf(observation *model.Observation) model.Evidence {
	return model.Evidence{Time: observation.Time, Source: observation.Source.Label(), Text: observation.Text}
}

func (e *episode) noteImage(source *model.Source) {
	if source.Image == "" || slices.Contains(e.Images, source.Image) {
		return
	}
	if len(e.Images) == maxImages {
		e.Images = slices.Delete(e.Images, 1, 2)
	}
	e.Images = append(e.Images, source.Image)
}

func (e *episode) overlaps(other *episode) bool {
	return e.First <= other.Until && other.First <= e.Until
}

// retire turns the episodes that nothing can change any more into findings, and forgets them.
func (m *Machine) retire(o *object, now model.Time) {
	due := func(e *episode) bool {
		return e.Closed && now.Sub(e.Until) >= episodeMemory
	}
	crowded := len(o.Episodes) > maxEpisodes
	if !crowded && !slices.ContainsFunc(o.Episodes, due) {
		return
	}
	var kept []*episode
	for _, e := range o.Episodes {
		held := slices.ContainsFunc(o.Episodes, func(other *episode) bool {
			return !due(other) && canTell(other, e) && other.overlaps(e)
		})
		if due(e) && !held || crowded && e.Closed {
			crowded = false
			if finding, told := m.tell(o, e); told {
				finding.Retired = now
				m.retired = append(m.retired, finding)
			}
		} else {
			kept = append(kept, e)
		}
	}
	o.Episodes = kept
}
