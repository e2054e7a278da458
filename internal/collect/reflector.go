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

// resourceWatch follows one resource.
type resourceWatch struct {
	// name is the resource and where it is watched.
	name    string
	client  dynamic.ResourceInterface
	objects *objects
	say     func(layout string, args ...any)
}

func newResourceWatch(client dynamic.Interface, r resource, options Options) *resourceWatch {
	all := client.Resource(schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Name})
	f := &resourceWatch{name: r.String(), client: all, say: options.Say}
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

// check tries both list and watch, so that a missing permission is an error at the start. Later
// failures are retried for ever.
func (f *resourceWatch) check(ctx context.Context) error {
	list, err := f.client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return f.describeError("list", err)
	}
	changes, err := f.client.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return f.describeError("watch", err)
	}
	changes.Stop()
	return nil
}

func (f *resourceWatch) describeError(verb string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("not allowed to %s %s; grant list and watch on it with RBAC: %w", verb, f.name, err)
	}
	return fmt.Errorf("cannot %s %s: %w", verb, f.name, err)
}

// follow returns when ctx ends. The reflector resumes a broken watch, and lists again
// when it has expired.
func (f *resourceWatch) follow(ctx context.Context) {
	f.say("watching %s", f.name)
	source := plainLists{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := f.client.List(ctx, options)
			if err != nil {
				f.reportOutage(ctx, "list", err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (kubewatch.Interface, error) {
			changes, err := f.client.Watch(ctx, options)
			if err != nil {
				f.reportOutage(ctx, "watch", err)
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

// reportOutage reports the first error of an outage. An expired resourceVersion is routine, and is
// not reported.
func (f *resourceWatch) reportOutage(ctx context.Context, verb string, err error) {
	if ctx.Err() == nil && !apierrors.IsResourceExpired(err) && f.objects.setStale(true) {
		f.say("%v; retrying", f.describeError(verb, err))
	}
}

// plainLists turns off streaming lists, so that the reflector lists and then watches. Every API
// server supports that.
type plainLists struct{ *cache.ListWatch }

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }
