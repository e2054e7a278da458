package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// A watch is renewed after between one and two watchTimeouts, so that a dead one is noticed.
	watchTimeout = 5 * time.Minute
	// steadyWatch is how long a watch must last for the next retry to come at once.
	steadyWatch = 10 * time.Second

	firstRetry = 250 * time.Millisecond
	// A list costs the API server far more than a watch, so it is retried less often.
	longestWatchRetry, longestListRetry = 8 * time.Second, 30 * time.Second
)

// Store takes what Follow reads. Its methods are called from one goroutine, and may keep the JSON.
type Store interface {
	// Put takes an object that was listed, added or changed.
	Put(object []byte)
	// Delete takes the last state of an object.
	Delete(object []byte)
	// BeginList starts a full list. If that fails, BeginList comes again with no EndList between.
	BeginList()
	// EndList says that every object that was not Put since BeginList is gone.
	EndList()
	// SetOutage gives the error with which an outage begins, and nil when the watch runs, at first and again.
	SetOutage(err error)
}

// Follow lists the objects and then watches them. It resumes a watch that is cut, lists again when
// it has expired, and retries what fails. It returns nil when ctx ends, or an *Error for which
// apierrors.IsForbidden or IsNotFound holds. Where only the watch is forbidden, the list is stored first.
func (c *Client) Follow(ctx context.Context, q Query, store Store) error {
	if err := q.check(); err != nil {
		return err
	}
	f := follower{client: c, query: q, store: store}
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.Multiplier = firstRetry, 2
	for {
		lasted, err := f.listAndWatch(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // That is how it is meant to end.
		case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
			return err
		case isExpired(err):
			f.listed = false
		case err != nil:
			f.setOutage(err)
		}
		if lasted >= steadyWatch {
			retry.Reset()
		}
		if retry.MaxInterval = longestListRetry; f.listed {
			retry.MaxInterval = longestWatchRetry
		}
		if !sleep(ctx, retry.NextBackOff()) {
			return nil
		}
	}
}

// isExpired reports whether the API server cannot go on from a resourceVersion. One that is too
// large follows a restore of etcd.
func isExpired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

type follower struct {
	client  *Client
	query   Query
	store   Store
	version string
	listed  bool
	// running is nil until the store has been told whether the watch runs.
	running *bool
}

func (f *follower) setOutage(err error) {
	if f.running == nil || *f.running != (err == nil) {
		f.running = new(err == nil)
		f.store.SetOutage(err)
	}
}

// listAndWatch lists if that is needed, watches once, and returns how long the watch lasted.
func (f *follower) listAndWatch(ctx context.Context) (time.Duration, error) {
	if !f.listed {
		f.store.BeginList()
		version, err := f.client.list(ctx, f.query, func(object []byte) error {
			f.store.Put(object)
			return nil
		})
		if err != nil {
			return 0, err
		}
		f.store.EndList()
		f.version, f.listed = version, true
	}
	timeout := wait.Jitter(watchTimeout, 1)
	ctx, cancel := context.WithTimeout(ctx, timeout+time.Minute)
	defer cancel()
	body, err := f.client.openWatch(ctx, f.query, f.version, timeout)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	f.setOutage(nil)
	began := time.Now()
	if err := f.readChanges(body); err != nil {
		return time.Since(began), &Error{Verb: "watch", Query: f.query, Err: err}
	}
	return time.Since(began), nil
}

func (c *Client) openWatch(ctx context.Context, q Query, version string, timeout time.Duration) (io.ReadCloser, error) {
	body, err := c.open(ctx, q.request(url.Values{
		"watch": {"true"}, "resourceVersion": {version}, "allowWatchBookmarks": {"true"},
		"timeoutSeconds": {strconv.Itoa(int(timeout.Seconds()))},
	}))
	if err != nil {
		return nil, &Error{Verb: "watch", Query: q, Err: err}
	}
	return body, nil
}

// readChanges returns nil for a stream that ends or is cut, which proxies do all the time.
func (f *follower) readChanges(body io.Reader) error {
	decoder := json.NewDecoder(body)
	for {
		var change struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		if err := decoder.Decode(&change); err != nil {
			if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
				return err
			}
			return nil
		}
		if change.Type == watch.Error {
			failure := &apierrors.StatusError{}
			if err := json.Unmarshal(change.Object, &failure.ErrStatus); err != nil {
				return fmt.Errorf("read the watch's error: %w", err)
			}
			f.listed = false // The same change would fail again, as when it cannot be converted.
			return failure
		}
		var object struct {
			Metadata struct{ ResourceVersion string }
		}
		if err := json.Unmarshal(change.Object, &object); err != nil {
			return fmt.Errorf("read a change: %w", err)
		}
		if change.Type == watch.Deleted {
			f.store.Delete(change.Object)
		} else if change.Type != watch.Bookmark {
			f.store.Put(change.Object)
		}
		f.version = object.Metadata.ResourceVersion
	}
}

// Check tries both list and watch, at the cost of one object.
func (c *Client) Check(ctx context.Context, q Query) error {
	if err := q.check(); err != nil {
		return err
	}
	page, err := c.page(ctx, q.request(url.Values{"limit": {"1"}}), func([]byte) error { return nil })
	if err != nil {
		return &Error{Verb: "list", Query: q, Err: err}
	}
	body, err := c.openWatch(ctx, q, page.ResourceVersion, watchTimeout)
	if err != nil {
		return err
	}
	return body.Close()
}
