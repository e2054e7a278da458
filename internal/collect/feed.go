package collect

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	kubewatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// feed follows one resource.
type feed struct {
	// name is the resource and where it is watched.
	name    string
	client  dynamic.ResourceInterface
	objects *objects
	say     func(layout string, args ...any)
}

func newFeed(client dynamic.Interface, r resource, options Options) *feed {
	all := client.Resource(schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Name})
	f := &feed{name: r.String(), client: all, say: options.Say}
	if r.Namespaced && options.Namespace != "" {
		f.name, f.client = f.name+" in namespace "+options.Namespace, all.Namespace(options.Namespace)
	} else if r.Namespaced {
		f.name += " in all namespaces"
	}
	f.objects = newObjects(func() {
		f.say("%s: over %d objects; new ones are left out until others go", f.name, maxObjects)
	})
	return f
}

// check tries both verbs, since once the feed is running every failure is retried.
func (f *feed) check(ctx context.Context) error {
	list, err := f.client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return f.refused("list", err)
	}
	changes, err := f.client.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return f.refused("watch", err)
	}
	changes.Stop()
	return nil
}

func (f *feed) refused(verb string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("not allowed to %s %s; grant list and watch on it with RBAC: %w", verb, f.name, err)
	}
	return fmt.Errorf("cannot %s %s: %w", verb, f.name, err)
}

// follow returns when ctx ends. The reflector resumes a broken watch, and lists again
// when it has expired.
func (f *feed) follow(ctx context.Context) {
	f.say("watching %s", f.name)
	source := plainLists{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := f.client.List(ctx, options)
			if err != nil {
				f.lost(ctx, "list", err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (kubewatch.Interface, error) {
			changes, err := f.client.Watch(ctx, options)
			if err != nil {
				f.lost(ctx, "watch", err)
			} else if f.objects.setStale(false) {
				f.say("watching %s again", f.name)
			}
			return changes, err
		},
	}}
	cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, f.objects, cache.ReflectorOptions{
		Name:    f.name,
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 8, Cap: 8 * time.Second},
	}).RunWithContext(ctx)
}

// lost tells of an outage once. An expired version is routine.
func (f *feed) lost(ctx context.Context, verb string, err error) {
	if ctx.Err() == nil && !apierrors.IsResourceExpired(err) && f.objects.setStale(true) {
		f.say("%v; retrying", f.refused(verb, err))
	}
}

// plainLists has the reflector list and then watch, which every API server supports.
type plainLists struct{ *cache.ListWatch }

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }
