package snapshot

import (
	"container/list"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// trackerBudget bounds a Tracker's memory, in units of one leaf, which is 16 bytes.
	trackerBudget = 2 << 20
	// objectWeight and fieldWeight are what an object and a followed field cost in those units.
	objectWeight, fieldWeight = 48, 16
)

// Tracker compares successive versions of objects to find the fields that keep changing.
// It remembers hashes and never values. Over its budget, it forgets the object
// that changed least recently. The zero value is ready to use. It is not safe for concurrent use.
type Tracker struct {
	objects map[model.Object]*list.Element
	recent  list.List // of *objectHistory, the latest first
	weight  int
}

// Observe is [Reduce] for the next version of an object. It also reports the fields that keep changing.
func (t *Tracker) Observe(object []byte) (Record, error) {
	r, err := Reduce(object)
	if err != nil {
		return r, err
	}
	t.compare(&r, object)
	r.sanitise()
	return r, nil
}

// ObserveLive is [Tracker.Observe] for a version that a watch has just received. It also reports
// the object's owner and its writes so far. Saved objects have neither, which keeps their lines' identity.
func (t *Tracker) ObserveLive(object []byte, now model.Time) (Record, error) {
	var m manifest
	r, err := m.reduce(object)
	if err != nil {
		return r, err
	}
	if h := t.compare(&r, object); h != nil {
		h.writes.seenAt(now)
		r.Snapshot.Writes = h.writes.summary()
	}
	r.Snapshot.Live, r.Snapshot.Owner = true, m.owner()
	r.sanitise()
	return r, nil
}

// compare adds the fields that keep changing to a record. It returns the object's history, or nil
// if it is not followed.
func (t *Tracker) compare(r *Record, object []byte) *objectHistory {
	h := t.take(*r)
	if kube.IsSecret(r.Type) || len(r.Snapshot.Managers) == 0 {
		return nil
	}
	r.Snapshot.Flip = h.advance(readVersion(object))
	r.Snapshot.Rewrites, r.Snapshot.Reverts = h.mostChurn(h.written)
	t.keep(h)
	return h
}

// Forget drops what is known of the record's object, as when it is deleted.
func (t *Tracker) Forget(r Record) { t.take(r) }

// take removes an object's history from the tracker and returns it, or returns a new one.
func (t *Tracker) take(r Record) *objectHistory {
	object := model.Object{Type: r.Type, Key: r.Key}
	if element := t.objects[object]; element != nil {
		return t.remove(element)
	}
	return &objectHistory{object: object}
}

func (t *Tracker) keep(h *objectHistory) {
	if t.objects == nil {
		t.objects = make(map[model.Object]*list.Element)
	}
	t.objects[h.object] = t.recent.PushFront(h)
	for t.weight += h.weight(); t.weight > trackerBudget; {
		t.remove(t.recent.Back())
	}
}

func (t *Tracker) remove(element *list.Element) *objectHistory {
	h := t.recent.Remove(element).(*objectHistory)
	delete(t.objects, h.object)
	t.weight -= h.weight()
	return h
}
