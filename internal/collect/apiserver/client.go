// Package apiserver reads from a Kubernetes API server. It sends only GET requests, limits their
// rate, and refuses Secrets. Objects are handed on as JSON, so that no built-in type is linked in.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Registers the auth provider.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/loopwatch/loopwatch/internal/buildinfo"
)

const (
	// connectTimeout bounds the first request, from when it has its credentials.
	connectTimeout = 8 * time.Second

	requestsPerSecond, requestBurst = 50, 100
	// parallelLists is how many pages the API server is asked to prepare at once.
	parallelLists = 8
)

// Options says which cluster to read. Both default as kubectl's do, and then to the pod's service
// account.
type Options struct{ Kubeconfig, Context string }

// Client reads from one API server. It is safe for concurrent use.
type Client struct {
	http      *http.Client
	base      *url.URL
	namespace string
	limiter   flowcontrol.RateLimiter
	listing   chan struct{}
	clock     serverClock
}

// Connect reads the kubeconfig, and checks that the API server answers and accepts the credentials.
func Connect(ctx context.Context, options Options) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = options.Kubeconfig, nil // Migrating writes files.
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to watch: give --kubeconfig or --context, set KUBECONFIG, or run in a pod with a service account")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	c, err := newClient(config, namespace)
	if err != nil {
		return nil, fmt.Errorf("set up the Kubernetes client: %w", err)
	}
	if err := c.probe(ctx); err != nil {
		return nil, fmt.Errorf("cannot read from the API server at %s: %w", c.Host(), err)
	}
	return c, nil
}

func newClient(config *rest.Config, namespace string) (*Client, error) {
	config.UserAgent = "loopwatch-ingest/" + buildinfo.Version()
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{
		http: client, base: base, namespace: namespace,
		limiter: flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst),
		listing: make(chan struct{}, parallelLists),
	}, nil
}

// probe makes the first request. An exec plugin may wait for the user to log in, so the time limit
// starts only when a connection is wanted.
func (c *Client) probe(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) {
		time.AfterFunc(connectTimeout, func() { cancel(fmt.Errorf("no answer within %s", connectTimeout)) })
	}})
	var versions metav1.APIVersions
	done := make(chan error, 1)
	go func() { done <- c.Get(ctx, "/api", "", &versions) }() // A plugin does not heed ctx.
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		if apierrors.IsUnauthorized(err) {
			return fmt.Errorf("it does not accept the credentials; log in again: %w", err)
		} else if err == nil && len(versions.Versions) == 0 {
			return errors.New("its answer for /api is not Kubernetes'")
		}
		return err
	}
}

// Host is the API server's host and port.
func (c *Client) Host() string { return c.base.Host }

// DefaultNamespace is the namespace of the kubeconfig's context, or of the pod.
func (c *Client) DefaultNamespace() string { return c.namespace }

// Now is the time by the API server's clock.
func (c *Client) Now() time.Time { return c.clock.now() }

// serverClock is the local clock, corrected by the Date headers of answers.
type serverClock struct {
	mu     sync.Mutex
	offset time.Duration
}

func (s *serverClock) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Add(s.offset)
}

// adjust moves the clock as little as makes it agree with a date, which has whole seconds and was
// written at some time between sent and received.
func (s *serverClock) adjust(date, sent, received time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offset = min(max(s.offset, date.Sub(received)), date.Add(time.Second).Sub(sent))
}
