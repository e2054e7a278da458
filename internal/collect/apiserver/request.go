package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const (
	// maxTries is how often a request is sent while the API server asks to try later.
	maxTries      = 4
	maxRetryAfter = 10 * time.Second
	maxErrorBytes = 16 << 10
	// maxDocumentBytes bounds what Get reads.
	maxDocumentBytes = 64 << 20
)

// Get decodes the document at a path, such as that of discovery. accept is empty for plain JSON.
func (c *Client) Get(ctx context.Context, path, accept string, into any) error {
	body, err := c.open(ctx, request{path: path, accept: accept, setsClock: path == "/api"})
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxDocumentBytes))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("its answer for %s is not Kubernetes': %w", path, err)
	}
	return nil
}

// Answers reports whether the API server answers at all, if only to refuse. It does not queue
// behind the client's other requests.
func (c *Client) Answers(ctx context.Context) bool {
	response, err := c.send(ctx, request{path: "/api"})
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBytes) // So that the connection is used again.
	return true
}

// Logs opens a pod's log. params are those of the log subresource, such as container and follow.
func (c *Client) Logs(ctx context.Context, namespace, pod string, params url.Values) (io.ReadCloser, error) {
	if err := checkSegments(namespace, pod); err != nil {
		return nil, err
	}
	return c.open(ctx, request{path: "/api/v1/namespaces/" + namespace + "/pods/" + pod + "/log", params: params, accept: "*/*"})
}

// checkSegments keeps a name from leading to another path.
func checkSegments(names ...string) error {
	for _, name := range names {
		if faults := rest.IsValidPathSegmentName(name); len(faults) > 0 {
			return fmt.Errorf("the name %q %s", name, faults[0])
		}
	}
	return nil
}

type request struct {
	path, accept string
	params       url.Values
	// setsClock is false where the answer may come from a kubelet or an extension, with its own clock.
	setsClock bool
}

// open returns the body of a good answer. A refusal is an error that apierrors can tell apart.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	for try := 1; ; try++ {
		if err := c.limiter.Wait(ctx); err != nil {
			return nil, err
		}
		response, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		if response.StatusCode/100 == 2 {
			return response.Body, nil
		}
		refusal := readRefusal(response)
		seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if err != nil || try == maxTries || !sleep(ctx, min(time.Duration(seconds)*time.Second, maxRetryAfter)) {
			return nil, refusal
		}
	}
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	address := c.base.JoinPath(r.path)
	address.RawQuery = r.params.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	get.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	sent := time.Now()
	response, err := c.http.Do(get)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // The URL is long, and the caller says what it asked for.
	} else if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && r.setsClock {
		c.clock.adjust(date, sent, time.Now())
	}
	return response, nil
}

func readRefusal(response *http.Response) error {
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The code says enough without it.
	var status metav1.Status
	if json.Unmarshal(text, &status) == nil && status.Kind == "Status" && status.Code != 0 {
		return &apierrors.StatusError{ErrStatus: status}
	}
	message, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, schema.GroupResource{}, "", message, 0, true)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
