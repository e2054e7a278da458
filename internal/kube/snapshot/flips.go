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
	h := t.take(r)
	if kube.IsSecret(r.Type) || len(r.Snapshot.Managers) == 0 {
		return r, nil
	}
	r.Snapshot.Flip = h.advance(readVersion(object))
	r.Snapshot.Rewrites, r.Snapshot.Reverts = h.mostChurn(h.written)
	r.sanitise()
	t.keep(h)
	return r, nil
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
