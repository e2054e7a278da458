// Package collect follows objects on a Kubernetes API server and gives out snapshots of them.
// It only gets, lists and watches, and it refuses Secrets.
package collect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
)

const (
	// startTimeout bounds discovery and the check of permissions.
	startTimeout = 30 * time.Second
	// tick is how often the snapshots that are due are given out.
	tick = 500 * time.Millisecond
)

// Options says what to watch.
type Options struct {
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
	clock   clock.WithTicker
	watches []*resourceWatch
}

// New finds the resources and checks that each may be listed and watched.
func New(ctx context.Context, options Options) (*Watcher, error) {
	if err := refuseSecrets(options.Resources); err != nil {
		return nil, err
	}
	config, err := loadConfig(options)
	if err != nil {
		return nil, err
	}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up the Kubernetes client: %w", err)
	}
	ctx, cancel := context.WithTimeout(withoutKlog(ctx), startTimeout)
	defer cancel()
	served, err := discover(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot read from the API server at %s: %w", client.Get().URL().Host, err)
	}
	resources, err := served.resolve(options.Resources)
	if err != nil {
		return nil, err
	}
	w := &Watcher{clock: options.Clock}
	for _, r := range resources {
		f := newResourceWatch(dynamic.New(client), r, options)
		if err := f.check(ctx); err != nil {
			return nil, err
		}
		w.watches = append(w.watches, f)
	}
	return w, nil
}

func loadConfig(options Options) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = options.Kubeconfig, nil // Migrating writes files.
	overrides := &clientcmd.ConfigOverrides{CurrentContext: options.Context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to watch: give --kubeconfig or --context, set KUBECONFIG, or run in a pod with a service account")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	config.UserAgent = "loopwatch-ingest/" + buildinfo.Version()
	config.QPS, config.Burst = 50, 300 // Discovery takes a request for each version of each group.
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	return config, nil
}

// withoutKlog keeps client-go's own log off standard error.
func withoutKlog(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

// Run calls send regularly with the snapshot lines that are due, which may be none, until ctx ends
// or send fails. While send blocks, only the latest state of each object is kept. Once ctx ends,
// the changes that were held back are sent too.
func (w *Watcher) Run(ctx context.Context, send func(lines [][]byte) error) error {
	ticker := w.clock.NewTicker(tick)
	defer ticker.Stop()
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(withoutKlog(ctx))
	defer cancel()
	for _, f := range w.watches {
		following.Go(func() { f.follow(ctx) })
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

func (w *Watcher) drain(send func(lines [][]byte) error, last bool) error {
	for _, f := range w.watches {
		now := w.clock.Now()
		for more := true; more; {
			lines := f.objects.takeDue(now, last)
			if err := send(lines); err != nil {
				return err
			}
			more = len(lines) >= maxTaken
		}
	}
	return nil
}
