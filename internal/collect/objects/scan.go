package objects

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// Discovery is repeated every rediscoverEvery. It lags behind a change to a CRD, so after one it
	// is repeated every rediscoverSoon, lateDiscoveries times.
	rediscoverEvery, rediscoverSoon = 30 * time.Second, 2 * time.Second
	lateDiscoveries                 = 3
	// deniedRetry is how often a permission that was denied is tried again.
	deniedRetry = 5 * time.Minute
	// maxResources bounds the open watches, and maxEvents the Events, so that they crowd out no object.
	maxResources, maxEvents = 2000, 50_000
)

// Options says what to scan.
type Options struct {
	// Namespace limits the scan to the objects in it. Where it is empty, a resource that is
	// denied cluster-wide is tried in the client's default namespace.
	Namespace string
	// Also names more resources to watch, as kubectl get takes them.
	Also []string
	// Unseen is told what is denied, failing or not yet listed. It must not be nil.
	Unseen *unseen.List
	// Progress may be nil. It is called when the figures change, from the goroutine that emits.
	Progress func(Progress)
	// Clock paces the scan. It is the real one by default.
	Clock clock.WithTickerAndDelayedExecution
}

// Progress is how far a scan has come.
type Progress struct {
	// Listed counts those of the Resources that have been listed, or have been denied or failed.
	Resources, Listed int
	// Objects are those that are watched, without Events.
	Objects int
}

// Scan watches every custom resource, the built-in kinds that operators fight over, and Events,
// until ctx ends. It calls emit from one goroutine, with records that are valid during the call.
// While emit blocks, only the latest state of each object is kept. Once ctx ends, it emits the
// changes that were held back and returns nil. It fails only at the start.
func Scan(ctx context.Context, client *apiserver.Client, options Options, emit func(*intake.Record)) error {
	if err := refuseSecrets(options.Also); err != nil {
		return err
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	known := newOwners()
	s := &scan{
		client: client, options: options, emit: emit, watches: map[string]*scanWatch{},
		objects: newMemory(client.Now, known), events: newMemory(client.Now, known),
		record: intake.Record{Source: model.NewSource(model.Source{Name: "watch"}), Rank: 1},
	}
	s.events.limit = maxEvents
	options.Unseen.Set(keyDiscovery, "No object was read: the API server had not yet said which resources it serves.")
	served, err := s.discover(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err == nil {
		_, err = served.resolve(options.Also)
	}
	if err != nil {
		return err
	}
	ticker := options.Clock.NewTicker(tick)
	defer ticker.Stop()
	s.update(ctx, served)
	s.following.Go(func() { s.rediscover(ctx) })
	for {
		select {
		case <-ticker.C():
			s.drain(false)
		case <-ctx.Done():
			s.following.Wait()
			s.drain(true)
			return nil
		}
	}
}

type scan struct {
	client          *apiserver.Client
	options         Options
	objects, events *memory
	following       sync.WaitGroup
	// discoveries is how many more times discovery is to be repeated soon.
	discoveries atomic.Int32
	// extensions are what findExtensions last returned. They are asked for again from extensionsDue.
	extensions    map[string]bool
	extensionsDue time.Time

	mu      sync.Mutex
	watches map[string]*scanWatch
	// retired are the watches of resources that are gone, until their last changes are emitted.
	retired []*scanWatch

	emit     func(*intake.Record)
	record   intake.Record
	progress Progress
}

// scanWatch is one resource of a scan.
type scanWatch struct {
	resource resource
	store    *store
	// stop returns when nothing writes to the store any more.
	stop func()
}

func (s *scan) discover(ctx context.Context) (*catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	served, err := discover(ctx, s.client)
	if now := s.options.Clock.Now(); err == nil && !now.Before(s.extensionsDue) {
		// Without the permission, extensions are watched like custom resources, and nothing is missed.
		if extensions, err := findExtensions(ctx, s.client); err == nil {
			s.extensions = extensions
		}
		s.extensionsDue = now.Add(deniedRetry)
	}
	return served, err
}

func (s *scan) discoverSoon() { s.discoveries.Store(lateDiscoveries) }

func (s *scan) rediscover(ctx context.Context) {
	for last := s.options.Clock.Now(); pause(ctx, s.options.Clock, rediscoverSoon); {
		if s.discoveries.Load() > 0 {
			s.discoveries.Add(-1)
		} else if s.options.Clock.Since(last) < rediscoverEvery {
			continue
		}
		served, err := s.discover(ctx)
		switch last = s.options.Clock.Now(); {
		case ctx.Err() != nil:
		case err != nil:
			s.options.Unseen.Set(keyDiscovery, "New custom resources go unseen: "+err.Error()+".")
		default:
			s.update(ctx, served)
		}
	}
}

// update starts and stops watches to match what is served.
func (s *scan) update(ctx context.Context, served *catalog) {
	wanted := served.scanned(s.options.Namespace, s.extensions)
	for _, name := range s.options.Also {
		also, _ := served.resolve([]string{name}) // It was there at the start, so its CRD has been removed.
		for _, r := range also {
			wanted[r.String()] = r
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, w := range s.watches {
		r, found := wanted[name]
		switch {
		case found && (r.Version != w.resource.Version || r.Namespaced != w.resource.Namespaced):
			w.stop()
			s.start(ctx, r, w.store)
		case !found && !served.isUnavailable(w.resource.Group):
			w.stop()
			s.clearDenials(name, "", s.options.Namespace, s.client.DefaultNamespace())
			s.retired = append(s.retired, w)
			delete(s.watches, name)
		}
	}
	var leftOut []string
	for _, name := range slices.SortedFunc(maps.Keys(wanted), builtinsFirst) {
		if s.watches[name] == nil && len(s.watches) >= maxResources {
			leftOut = append(leftOut, name)
		} else if s.watches[name] == nil {
			s.start(ctx, wanted[name], s.newStore(name))
		}
	}
	s.reportHealth(slices.Collect(maps.Values(s.watches)))
	s.report(keyTooMany, leftOut, "There are too many resources to watch, so %s went unseen.")
	s.report(keyDiscovery, served.unanswered(s.extensions), "The API server did not say which resources are in %s, so they went unseen.")
}

func builtinsFirst(a, b string) int {
	return cmp.Or(cmp.Compare(slices.Index(builtins, b), slices.Index(builtins, a)), cmp.Compare(a, b))
}

func (s *scan) newStore(name string) *store {
	objects := newStore(s.objects)
	switch name {
	case events:
		objects.memory = s.events
	case crds:
		objects.onChange = s.discoverSoon
	}
	return objects
}

func (s *scan) start(ctx context.Context, r resource, objects *store) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	s.watches[r.String()] = &scanWatch{resource: r, store: objects, stop: func() { cancel(); <-done }}
	s.following.Go(func() {
		defer close(done)
		s.follow(ctx, r, objects)
	})
}

// follow watches a resource as widely as is allowed, and tries again what was denied.
func (s *scan) follow(ctx context.Context, r resource, objects *store) {
	for ctx.Err() == nil {
		s.followUntilDenied(ctx, r, s.options.Namespace, objects)
		untilRetry, cancel := context.WithCancel(ctx)
		retry := s.options.Clock.AfterFunc(deniedRetry, cancel)
		if r.Namespaced && s.options.Namespace == "" {
			s.followUntilDenied(untilRetry, r, s.client.DefaultNamespace(), objects)
		}
		if untilRetry.Err() == nil {
			objects.setDenied()
		}
		<-untilRetry.Done()
		retry.Stop()
	}
}

func (s *scan) followUntilDenied(ctx context.Context, r resource, namespace string, objects *store) {
	query := r.query(namespace)
	if r.String() == events {
		// Most Events are about pods, and say nothing of a controller. Normal ones are needed to
		// tell that Warnings are over, and whose child an object is.
		query.FieldSelector = "involvedObject.kind!=Pod"
	}
	allowed := func() {
		s.clearDenials(r.String(), query.Namespace, cmp.Or(query.Namespace, s.client.DefaultNamespace()))
	}
	for ctx.Err() == nil {
		objects.setNamespace(query.Namespace)
		err := s.client.Follow(ctx, query, onceWatched{objects, allowed})
		if apierrors.IsForbidden(err) {
			s.options.Unseen.Denied(apiserver.Verb(err), r.String(), query.Namespace)
			return
		} else if err != nil { // Most likely its CRD, or this version of it, has been removed.
			objects.SetOutage(err)
			s.discoverSoon()
			pause(ctx, s.options.Clock, rediscoverEvery)
		}
	}
}

func (s *scan) clearDenials(name string, namespaces ...string) {
	for _, namespace := range namespaces {
		s.options.Unseen.Allowed("list", name, namespace)
		s.options.Unseen.Allowed("watch", name, namespace)
	}
}

// onceWatched is a store that calls a function whenever its watch has begun to run.
type onceWatched struct {
	*store
	call func()
}

func (w onceWatched) SetOutage(err error) {
	if w.store.SetOutage(err); err == nil {
		w.call()
	}
}

func (s *scan) drain(last bool) {
	s.mu.Lock()
	watches, retired := slices.Collect(maps.Values(s.watches)), s.retired
	s.retired = nil
	progress := s.reportHealth(watches)
	s.mu.Unlock()
	now := s.client.Now() // The ages in an object are by the API server's clock, so its pace is too.
	for _, w := range retired {
		_ = w.store.drain(now, true, s.send)
		w.store.memory.release(w.store.health().objects)
	}
	for _, w := range watches {
		_ = w.store.drain(now, last, s.send)
	}
	if s.options.Progress != nil && progress != s.progress {
		s.options.Progress(progress)
	}
	s.progress = progress
}

// send never fails. It gives each record a later time than the one before, which keeps a deletion
// ahead of the next object of its name.
func (s *scan) send(lines [][]byte) error {
	for _, line := range lines {
		s.record.Text, s.record.Number = line, s.record.Number+1
		s.record.Time = max(model.At(s.client.Now()), s.record.Time.Add(time.Microsecond))
		record := s.record
		s.emit(&record)
	}
	return nil
}
