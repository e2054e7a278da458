package objects

import (
	"encoding/json"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/loopwatch/loopwatch/internal/kube/event"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// store is an [apiserver.Store] that keeps a snapshot of each object of one resource, and not the object.
type store struct {
	mu      sync.Mutex
	memory  *memory
	kind    model.Type
	entries map[types.NamespacedName]*entry
	// namespace is the one that is followed at present, or empty for all.
	namespace string
	// lists numbers the lists, and listEnds are the times at which the latest ones ended.
	lists    int
	listEnds [3]time.Time
	// listed is set once the first list has arrived, and stale while changes may be missed.
	listed, stale bool
	outage        error
	// full tells that an object was left out since the latest list began.
	full bool
	// onOutage and onChange may be nil. onChange is called for what follows the first list.
	onOutage func(error)
	onChange func()
}

func newStore(m *memory) *store {
	return &store{memory: m, entries: make(map[types.NamespacedName]*entry)}
}

// header is the part of an object that says which it is.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace, Name, ResourceVersion string
		UID                              types.UID
	}
}

func (h *header) name() types.NamespacedName {
	return types.NamespacedName{Namespace: h.Metadata.Namespace, Name: h.Metadata.Name}
}

func (o *store) Put(object []byte) {
	o.change(object, func(h *header) {
		e := o.entries[h.name()]
		switch {
		case e != nil && e.line != nil && e.uid == h.Metadata.UID && e.version == h.Metadata.ResourceVersion:
			// A new list repeats it, which is no write.
		case snapshot.IsEvent(h.APIVersion, h.Kind):
			e = o.observeEvent(h, object)
		default:
			e = o.observe(h, object)
		}
		if e != nil {
			e.uid, e.version, e.list, e.unwatched = h.Metadata.UID, h.Metadata.ResourceVersion, o.lists, false
		}
	})
}

func (o *store) Delete(object []byte) { o.change(object, func(h *header) { o.remove(h.name()) }) }

func (o *store) change(object []byte, apply func(*header)) {
	var h header
	if json.Unmarshal(object, &h) != nil {
		return // The API server does not store such metadata.
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if apply(&h); o.listed && o.onChange != nil {
		o.onChange()
	}
}

func (o *store) BeginList() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lists, o.full = o.lists+1, false
}

// EndList takes an object that the list left out as deleted while the watch was down.
func (o *store) EndList() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name, e := range o.entries {
		if o.namespace != "" && name.Namespace != o.namespace {
			e.unwatched = true
		} else if e.list != o.lists {
			o.remove(name)
		}
	}
	o.listed = true
	o.listEnds = [3]time.Time{o.listEnds[1], o.listEnds[2], o.memory.now()}
}

func (o *store) SetOutage(err error) {
	o.mu.Lock()
	o.outage, o.stale = err, err != nil
	o.mu.Unlock()
	if o.onOutage != nil {
		o.onOutage(err)
	}
}

// entryFor finds or adds an entry. It returns nil if there is no room.
func (o *store) entryFor(name types.NamespacedName) *entry {
	if o.entries[name] == nil {
		if !o.memory.reserve() {
			o.full = true
			return nil
		}
		o.entries[name] = &entry{}
	}
	return o.entries[name]
}

func (o *store) drop(name types.NamespacedName) {
	delete(o.entries, name)
	o.memory.release(1)
}

func (o *store) observe(h *header, object []byte) *entry {
	e := o.entryFor(h.name())
	if e == nil {
		return nil
	}
	if e.uid != h.Metadata.UID {
		o.remove(h.name())
	}
	record, err := o.memory.observe(object)
	if err != nil {
		return e // It has no kind or no name, so nothing can be said of it.
	}
	o.kind, e.aging = record.Type, agingSince(&record.Snapshot)
	e.update(record.Line(), o.listed || showsTrouble(&record.Snapshot))
	return e
}

// observeEvent keeps an Event that matters, to be sent whenever it repeats.
func (o *store) observeEvent(h *header, object []byte) *entry {
	o.memory.owners.learn(object)
	about, err := snapshot.ReduceEvent(object)
	if err != nil || !event.Matters(about.Event, about.Type) {
		return nil
	}
	e := o.entryFor(h.name())
	if e != nil {
		e.isEvent, about.Snapshot.Live = true, true
		e.update(about.Line(), false)
	}
	return e
}

func (o *store) remove(name types.NamespacedName) {
	e := o.entries[name]
	if e != nil && e.isEvent { // That an Event expires says nothing.
		o.drop(name)
		return
	}
	if e == nil || e.line == nil {
		return
	}
	record := snapshot.Record{
		Type: o.kind, Key: model.Key{Namespace: model.Stated(name.Namespace), Name: name.Name},
		Deleted: true, Snapshot: model.Snapshot{Live: true},
	}
	o.memory.forget(record)
	e.line, e.deletion, e.changed = nil, record.Line(), true
}
