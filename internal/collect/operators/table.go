package operators

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
)

const (
	maxRows = 100_000
	// A request that was denied is tried again after retryDenied, in case it has been granted.
	retryDenied = 5 * time.Minute
	// What may be listed but not watched is listed again after relist.
	relist = time.Minute
)

type name struct{ namespace, name string }

func (n name) String() string { return n.namespace + "/" + n.name }

// object is the few fields that are decoded of a kind, and Reduce makes them the row that is kept.
// before is the object's earlier row or nil, and seen is zero during the first list.
type object[Row any] interface {
	key() name
	Reduce(before *Row, seen time.Time) *Row
}

// state tells how far a table can be trusted.
type state struct {
	listed, denied, failing bool
	// resumed is when the latest outage ended.
	resumed time.Time
	// namespace is the one that was listed, or empty for all.
	namespace string
}

// settled reports whether the table is up to date, or will stay empty.
func (s state) settled() bool { return s.denied || s.listed && !s.failing }

// table is an [apiserver.Store] that keeps a row for each object. A row is never changed.
type table[Object object[Row], Row any] struct {
	client  *apiserver.Client
	query   apiserver.Query
	unseen  *unseen.List
	changed func()

	mu    sync.Mutex
	rows  map[name]*Row
	kept  map[name]bool
	state state
	// reading is the namespace that the current list is in.
	reading string
}

// follow fills the table until ctx ends. If its query is denied, it tries the fallback namespace.
func (t *table[Object, Row]) follow(ctx context.Context, fallback string) {
	for ctx.Err() == nil {
		wait, readable := t.followIn(ctx, t.query.Namespace)
		retry, cancel := context.WithTimeout(ctx, wait)
		if !readable && fallback != "" && t.query.Namespace == "" {
			_, readable = t.followIn(retry, fallback)
		}
		if !readable {
			t.update(func() { t.rows, t.state = nil, state{denied: true} })
		}
		<-retry.Done()
		cancel()
	}
}

// followIn returns when to try again, and whether the list was allowed.
func (t *table[Object, Row]) followIn(ctx context.Context, namespace string) (wait time.Duration, readable bool) {
	query := t.query
	query.Namespace, t.reading = namespace, namespace
	err := t.client.Follow(ctx, query, t)
	if err == nil {
		return 0, true
	}
	if apierrors.IsForbidden(err) {
		t.unseen.Denied(apiserver.Verb(err), t.resource(), namespace)
	}
	if apiserver.Verb(err) == "watch" {
		return relist, true
	}
	return retryDenied, false
}

func (t *table[Object, Row]) resource() string { return t.query.Resource.GroupResource().String() }

func (t *table[Object, Row]) noteKey(about string) string {
	return "operators/" + about + "/" + t.resource() + "/" + t.query.Namespace
}

func (t *table[Object, Row]) update(change func()) {
	t.mu.Lock()
	change()
	t.mu.Unlock()
	t.changed()
}

// copyTo adds the rows to a map.
func (t *table[Object, Row]) copyTo(rows map[name]*Row) state {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(rows, t.rows)
	return t.state
}

// covers reports whether the table holds a namespace's objects.
func (t *table[Object, Row]) covers(namespace string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state.listed && (t.state.namespace == "" || t.state.namespace == namespace)
}

func (t *table[Object, Row]) Put(text []byte) {
	var o Object
	if json.Unmarshal(text, &o) != nil {
		t.unseen.Set(t.noteKey("malformed"), fmt.Sprintf("Some %s could not be read, so an operator may have been missed.", t.resource()))
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var seen time.Time
	if t.state.listed {
		seen = t.client.Now()
	}
	key := o.key()
	switch row := o.Reduce(t.rows[key], seen); {
	case row == nil:
		delete(t.rows, key)
	case t.rows[key] == nil && len(t.rows) >= maxRows:
		t.unseen.Set(t.noteKey("full"), fmt.Sprintf("There are over %d %s, and the rest were not searched for operators.", maxRows, t.resource()))
	default:
		if t.rows == nil {
			t.rows = map[name]*Row{}
		}
		if t.rows[key] = row; t.kept != nil {
			t.kept[key] = true
		}
	}
}

func (t *table[Object, Row]) Delete(text []byte) {
	var o struct{ meta }
	if json.Unmarshal(text, &o) == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.rows, o.key())
	}
}

func (t *table[Object, Row]) BeginList() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = map[name]bool{}
}

func (t *table[Object, Row]) EndList() {
	// A refused watch is noted again at once.
	t.unseen.Allowed("list", t.resource(), t.reading)
	t.unseen.Allowed("watch", t.resource(), t.reading)
	t.SetOutage(nil)
	t.update(func() {
		maps.DeleteFunc(t.rows, func(key name, _ *Row) bool { return !t.kept[key] })
		t.kept, t.state.listed, t.state.denied, t.state.namespace = nil, true, false, t.reading
	})
}

func (t *table[Object, Row]) SetOutage(err error) {
	if err == nil {
		t.unseen.Clear(t.noteKey("outage"))
	} else {
		t.unseen.Set(t.noteKey("outage"), "The API server fails to serve what shows whether operators run: their Pods, workloads, Leases or roles.")
	}
	t.update(func() {
		if t.state.failing && err == nil {
			t.state.resumed = t.client.Now()
		}
		t.state.failing = err != nil
	})
}
