// Package objects follows objects on a Kubernetes API server and gives out snapshots of them:
// a [Watcher] those of the resources that the user names, and [Scan] all that operators work on.
package objects

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
)

const (
	// startTimeout bounds discovery and the check of permissions.
	startTimeout = 30 * time.Second
	// tick is how often the snapshots that are due are given out.
	tick = 500 * time.Millisecond
	// refusedRetry is how long to wait when a resource that could be watched no longer can.
	refusedRetry = 10 * time.Second
)

// WatchOptions says what to watch.
type WatchOptions struct {
	// Resources are named as kubectl get takes them.
	Resources []string
	// Kubeconfig and Context default as kubectl's do, and then to the pod's service account.
	Kubeconfig, Context string
	// Namespace is empty for all.
	Namespace string
	// Clock paces the snapshots.
	Clock clock.WithTicker
	// Say prints a message for the user. It may be called from any goroutine.
	Say func(layout string, args ...any)
}

// Watcher watches resources that are known to exist and to be readable.
type Watcher struct {
	client  *apiserver.Client
	options WatchOptions
	watches []*resourceWatch
}

// resourceWatch is one resource of a Watcher.
type resourceWatch struct {
	// name is the resource and where it is watched.
	name    string
	query   apiserver.Query
	store   *store
	sayFull func()
}

// NewWatcher finds the resources and checks that each may be listed and watched. Later failures
// are retried for ever.
func NewWatcher(ctx context.Context, options WatchOptions) (*Watcher, error) {
	if err := refuseSecrets(options.Resources); err != nil {
		return nil, err
	}
	client, err := apiserver.Connect(ctx, apiserver.Options{Kubeconfig: options.Kubeconfig, Context: options.Context})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	served, err := discover(ctx, client)
	if err != nil {
		return nil, err
	}
	resources, err := served.resolve(options.Resources)
	if err != nil {
		return nil, err
	}
	w, known := &Watcher{client: client, options: options}, newOwners()
	for _, r := range resources {
		f := newResourceWatch(r, newStore(newMemory(client.Now, known)), options)
		if err := client.Check(ctx, f.query); err != nil {
			return nil, f.describeError(err)
		}
		w.watches = append(w.watches, f)
	}
	return w, nil
}

func newResourceWatch(r resource, objects *store, options WatchOptions) *resourceWatch {
	f := &resourceWatch{name: r.String(), query: r.query(options.Namespace), store: objects}
	if f.query.Namespace != "" {
		f.name += " in namespace " + options.Namespace
	} else if r.Namespaced {
		f.name += " in all namespaces"
	}
	f.sayFull = sync.OnceFunc(func() {
		options.Say("%s: over %d objects; new ones are left out until others go", f.name, maxObjects)
	})
	failing := false
	objects.onOutage = func(err error) {
		if err != nil && !failing {
			options.Say("%v; retrying", f.describeError(err))
		} else if err == nil && failing {
			options.Say("watching %s again", f.name)
		}
		failing = err != nil
	}
	return f
}

func (f *resourceWatch) describeError(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("not allowed to %s %s; grant list and watch on it with RBAC: %w", apiserver.Verb(err), f.name, apiserver.Cause(err))
	}
	return fmt.Errorf("cannot %s %s: %w", apiserver.Verb(err), f.name, apiserver.Cause(err))
}

// Run calls send regularly with the snapshot lines that are due, which may be none, until ctx ends
// or send fails. While send blocks, only the latest state of each object is kept. Once ctx ends,
// the changes that were held back are sent too.
func (w *Watcher) Run(ctx context.Context, send func(lines [][]byte) error) error {
	ticker := w.options.Clock.NewTicker(tick)
	defer ticker.Stop()
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, f := range w.watches {
		following.Go(func() { w.follow(ctx, f) })
	}
	for {
		select {
		case <-ticker.C():
			if err := w.drain(send, false); err != nil {
				return err
			}
		case <-ctx.Done():
			following.Wait()
			return w.drain(send, true)
		}
	}
}

func (w *Watcher) follow(ctx context.Context, f *resourceWatch) {
	w.options.Say("watching %s", f.name)
	for ctx.Err() == nil {
		if err := w.client.Follow(ctx, f.query, f.store); err != nil {
			f.store.SetOutage(err)
		}
		pause(ctx, w.options.Clock, refusedRetry)
	}
}

func (w *Watcher) drain(send func(lines [][]byte) error, last bool) error {
	for _, f := range w.watches {
		if f.store.health().full {
			f.sayFull()
		}
		if err := f.store.drain(w.options.Clock.Now(), last, send); err != nil {
			return err
		}
	}
	return nil
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, c clock.Clock, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-c.After(d):
		return true
	}
}
