package logs

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	defaultStreams = 50
	// maxContainers bounds the containers that are read, and those that are remembered.
	maxContainers = 1000
)

// Client is what a Reader needs of an apiserver.Client.
type Client interface {
	Logs(ctx context.Context, namespace, pod string, params url.Values) (io.ReadCloser, error)
	Now() time.Time
}

// Options configures a Reader.
type Options struct {
	// Since is how far back a log is read, from when its container is first set.
	Since time.Duration
	// Streams is the most requests that are open at once: 50 by default, and at least 2. Four in
	// five follow a log. The other logs take turns at the rest.
	Streams int
	// Unseen is told of the logs that could not be read.
	Unseen *unseen.List
}

// Reader reads the logs of a changing set of containers, each line once.
type Reader struct {
	client           Client
	options          Options
	following, turns *semaphore.Weighted
	// changed tells Run of a new set.
	changed chan struct{}

	emitting sync.Mutex
	emit     func(*intake.Record)

	mu      sync.Mutex
	entries map[containerKey]*entry
	// excess counts the containers of the set beyond maxContainers.
	excess int
	// denied holds the namespaces whose logs were last reported as denied.
	denied map[string]bool
}

type containerKey struct{ namespace, pod, name string }

// entry is a container that is in the set, or lately was.
type entry struct {
	// position belongs to the tail that reads the container. Reader.mu guards the other fields.
	position
	changed chan struct{}

	container Container
	// left is when the container left the set. It is zero while it is in it.
	left time.Time
	// stop ends the tail, and is nil while there is none. interrupt ends its followed stream.
	stop, interrupt context.CancelFunc
	status
}

// NewReader returns a Reader with no containers. It calls emit for one record at a time, which is
// valid only during the call. While emit blocks, reading waits.
func NewReader(client Client, options Options, emit func(*intake.Record)) *Reader {
	options.Unseen = cmp.Or(options.Unseen, new(unseen.List))
	streams := int64(max(cmp.Or(options.Streams, defaultStreams), 2))
	turns := max(streams/5, 1)
	return &Reader{
		client: client, options: options, emit: emit,
		following: semaphore.NewWeighted(streams - turns), turns: semaphore.NewWeighted(turns),
		changed: make(chan struct{}, 1), entries: map[containerKey]*entry{},
	}
}

// Set says which containers to read from now on. It does not block, and may be called before Run.
func (r *Reader) Set(containers []Container) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer notify(r.changed)
	now := r.client.Now()
	r.excess = max(len(containers)-maxContainers, 0)
	wanted := map[*entry]bool{}
	for _, c := range containers[:len(containers)-r.excess] {
		key := containerKey{c.Namespace, c.Pod, c.Name}
		e := r.entries[key]
		if e == nil {
			e = &entry{container: c, changed: make(chan struct{}, 1), status: status{added: now}}
			e.start = model.At(now.Add(-r.options.Since))
			r.entries[key] = e
		}
		if !sameState(e.container, c) {
			notify(e.changed)
			if e.interrupt != nil {
				e.interrupt()
			}
		}
		e.container, e.left, wanted[e] = c, time.Time{}, true
	}
	for key, e := range r.entries {
		switch {
		case wanted[e]:
		case e.left.IsZero():
			e.left = now
		// A container that comes back goes on where it was. After Since, a new start repeats nothing.
		case e.stop == nil && (now.Sub(e.left) > r.options.Since+time.Minute || len(r.entries) > 2*maxContainers):
			delete(r.entries, key)
		}
	}
}

func sameState(a, b Container) bool {
	return a.ID == b.ID && a.Restarts == b.Restarts && a.Running == b.Running
}

func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Run reads until ctx ends, and then returns nil. It retries every failure, and tells
// [Options.Unseen] of those that last. When it has returned, that list is final and emit is not
// called again.
func (r *Reader) Run(ctx context.Context) error {
	var tails sync.WaitGroup
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for ctx.Err() == nil {
		r.startAndStop(ctx, &tails)
		r.report(false)
		select {
		case <-ctx.Done():
		case <-r.changed:
		case <-tick.C:
		}
	}
	tails.Wait()
	r.report(true)
	return nil
}

func (r *Reader) startAndStop(ctx context.Context, tails *sync.WaitGroup) {
	// A pod's last lines may still be on their way when it leaves the set.
	const linger = 5 * time.Second
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.client.Now()
	for _, e := range r.entries {
		switch wanted := e.left.IsZero(); {
		case wanted && e.stop == nil:
			tailCtx, stop := context.WithCancel(ctx)
			e.stop = stop
			tails.Go(func() {
				defer stop()
				(&tail{entry: e, reader: r}).run(tailCtx)
				r.mu.Lock()
				defer r.mu.Unlock()
				e.stop = nil
			})
		case !wanted && e.stop != nil && now.Sub(e.left) >= linger:
			e.stop()
		}
	}
}

func (r *Reader) containerOf(e *entry) Container {
	r.mu.Lock()
	defer r.mu.Unlock()
	return e.container
}

// interruptOnChange has interrupt called once the container's state is no longer that of c.
func (r *Reader) interruptOnChange(e *entry, c Container, interrupt context.CancelFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.interrupt = interrupt
	if !sameState(e.container, c) {
		interrupt()
	}
}
