// Package unseen gathers what a scan was denied or could not keep up with, as sentences for its verdict.
package unseen

import (
	"maps"
	"slices"
	"sync"

	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	maxRequests = 10_000
	maxNotes    = 1000
)

// KeyServer is the key of the sentence that comes first, because it explains the others.
const KeyServer = "server"

// List is what a scan cannot see now. It is safe for concurrent use, and the zero List is ready.
type List struct {
	mu sync.Mutex
	// denied is true of a request that was refused. It is false of one that was allowed in a
	// namespace, after the same was refused across the cluster.
	denied map[request]bool
	notes  map[string]string
	// overflowed stays set, since nothing tells when what was dropped has ended.
	overflowed bool
}

type request struct{ verb, resource, namespace string }

// Denied notes a refusal. The resource is named as in "widgets.shop.example.com" or "pods/log",
// and the namespace is empty for a request across the cluster.
func (l *List) Denied(verb, resource, namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !put(&l.denied, request{verb, resource, namespace}, true, maxRequests) {
		l.overflowed = true
	}
}

// Allowed takes back a refusal, once the request succeeds or is no longer needed. Success in one
// namespace leaves a refusal across the cluster standing, which then names what was read.
func (l *List) Allowed(verb, resource, namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case namespace == "":
		maps.DeleteFunc(l.denied, func(r request, _ bool) bool { return r.verb == verb && r.resource == resource })
	case l.denied[request{verb, resource, ""}]:
		put(&l.denied, request{verb, resource, namespace}, false, maxRequests)
	default:
		delete(l.denied, request{verb, resource, namespace})
	}
}

// Set notes something else that goes unseen, in a whole sentence. It replaces the key's earlier one.
func (l *List) Set(key, sentence string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !put(&l.notes, key, sentence, maxNotes) {
		l.overflowed = true
	}
}

// Clear takes back a key's sentence.
func (l *List) Clear(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.notes, key)
}

// Sentences gives that of [KeyServer], the refusals and then the others, each once, in a fixed
// order. They fit in a heartbeat.
func (l *List) Sentences() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := describeDenials(l.denied)
	if first, set := l.notes[KeyServer]; set {
		all = slices.Insert(all, 0, first)
	}
	for _, key := range slices.Sorted(maps.Keys(l.notes)) {
		if !slices.Contains(all, l.notes[key]) {
			all = append(all, l.notes[key])
		}
	}
	shown := min(len(all), heartbeat.MaxSentences-1)
	switch {
	case l.overflowed:
		return append(all[:shown], "More went unseen than can be listed.")
	case len(all) > heartbeat.MaxSentences:
		return append(all[:shown], format.Plural(len(all)-shown, "more thing")+" went unseen.")
	default:
		return all
	}
}

// put reports whether there was room.
func put[K comparable, V any](into *map[K]V, key K, value V, limit int) bool {
	if *into == nil {
		*into = map[K]V{}
	}
	if _, known := (*into)[key]; !known && len(*into) >= limit {
		return false
	}
	(*into)[key] = value
	return true
}
