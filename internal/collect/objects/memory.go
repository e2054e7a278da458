package objects

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/lru"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// maxObjects bounds the objects of the stores that share a memory, with the deletions not yet sent.
	maxObjects = 200_000
	// maxChildren bounds the children whose owner is known from Events.
	maxChildren = 10_000
)

// memory holds the hashes of one or more stores, and bounds them together.
type memory struct {
	now    func() time.Time
	owners owners
	limit  int64
	held   atomic.Int64

	mu      sync.Mutex
	tracker snapshot.Tracker
}

func newMemory(now func() time.Time, known owners) *memory {
	return &memory{now: now, owners: known, limit: maxObjects}
}

// reserve reports whether there was room for one more object.
func (m *memory) reserve() bool {
	if m.held.Add(1) > m.limit {
		m.release(1)
		return false
	}
	return true
}

func (m *memory) release(objects int) { m.held.Add(-int64(objects)) }

func (m *memory) observe(object []byte) (snapshot.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	record, err := m.tracker.ObserveLive(object, model.At(m.now()))
	if record.Snapshot.Owner == nil {
		record.Snapshot.Owner = m.owners.of(record)
	}
	return record, err
}

func (m *memory) forget(record snapshot.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tracker.Forget(record)
}

// owners remembers the latest owner that an Event has given each child.
type owners struct{ byChild *lru.Cache }

func newOwners() owners { return owners{lru.New(maxChildren)} }

func (o owners) learn(event []byte) {
	owner, children := snapshot.ChildrenInEvent(event)
	for _, child := range children {
		o.byChild.Add(child, owner)
	}
}

func (o owners) of(record snapshot.Record) *model.Owner {
	known, _ := o.byChild.Get(record.AsChild())
	owner, _ := known.(*model.Owner)
	return owner
}
