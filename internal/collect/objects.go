package collect

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/loopwatch/loopwatch/internal/kube/event"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxObjects bounds the objects of one resource, with the deletions not yet sent.
const maxObjects = 200_000

// objects is a reflector's store that keeps a snapshot of each object, and not the object.
type objects struct {
	mu      sync.Mutex
	tracker snapshot.Tracker
	kind    model.Type
	entries map[types.NamespacedName]*entry
	// listed is set once the first list has arrived, and stale while the API server is unreachable.
	listed, stale bool
	sayFull       func()
}

func newObjects(sayFull func()) *objects {
	return &objects{entries: make(map[types.NamespacedName]*entry), sayFull: sync.OnceFunc(sayFull)}
}

func (o *objects) Add(object any) error { return o.Update(object) }

func (o *objects) Update(object any) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.observe(object.(*unstructured.Unstructured))
}

func (o *objects) Delete(object any) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.remove(nameOf(object.(*unstructured.Unstructured)))
	return nil
}

// Replace takes a full list. An object that is missing from it was deleted while the watch was
// down.
func (o *objects) Replace(list []any, _ string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	present := make(map[types.NamespacedName]bool, len(list))
	for _, item := range list {
		object := item.(*unstructured.Unstructured)
		present[nameOf(object)] = true
		if err := o.observe(object); err != nil {
			return err
		}
	}
	for name := range o.entries {
		if !present[name] {
			o.remove(name)
		}
	}
	o.listed = true
	return nil
}

func (o *objects) Resync() error { return nil }

// setStale sets stale, and reports whether it changed.
func (o *objects) setStale(stale bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	was := o.stale
	o.stale = stale
	return was != stale
}

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (o *objects) observe(object *unstructured.Unstructured) error {
	name := nameOf(object)
	e := o.entries[name]
	if e == nil && len(o.entries) >= maxObjects {
		o.sayFull()
		return nil
	}
	if e != nil && !e.isEvent && e.uid != object.GetUID() {
		o.remove(name)
	}
	text, err := object.MarshalJSON()
	if err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	if snapshot.IsEvent(object.GetAPIVersion(), object.GetKind()) {
		o.observeEvent(name, text)
		return nil
	}
	record, err := o.tracker.Observe(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if e == nil {
		e = &entry{}
		o.entries[name] = e
	}
	o.kind, e.uid, record.Snapshot.Live = record.Type, object.GetUID(), true
	e.aging = agingSince(&record.Snapshot)
	e.update(record.Line(), o.listed || showsTrouble(&record.Snapshot))
	return nil
}

// observeEvent keeps an Event that matters, to be sent whenever it repeats.
func (o *objects) observeEvent(name types.NamespacedName, text []byte) {
	about, err := snapshot.ReduceEvent(text)
	if err != nil || !event.Matters(about.Event, about.Type) {
		return
	}
	if o.entries[name] == nil {
		o.entries[name] = &entry{isEvent: true}
	}
	about.Snapshot.Live = true
	o.entries[name].update(about.Line(), false)
}

func (o *objects) remove(name types.NamespacedName) {
	e := o.entries[name]
	if e != nil && e.isEvent { // That an Event expires says nothing.
		delete(o.entries, name)
		return
	}
	if e == nil || e.line == nil {
		return
	}
	record := snapshot.Record{
		Type: o.kind, Key: model.Key{Namespace: model.Stated(name.Namespace), Name: name.Name},
		Deleted: true, Snapshot: model.Snapshot{Live: true},
	}
	o.tracker.Forget(record)
	e.line, e.deletion, e.changed = nil, record.Line(), true
}
