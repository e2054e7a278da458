package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	pageSize = 500
	// pageTimeout is a little over the API server's own limit for a request.
	pageTimeout = 70 * time.Second
	// slowPage is how long a page may keep others waiting, as when its conversion webhook hangs.
	slowPage = 3 * time.Second
)

// ErrSecrets is the answer to any query for Secrets.
var ErrSecrets = errors.New("refusing to watch Secrets: loopwatch never reads them")

// Query selects objects of one resource.
type Query struct {
	Resource schema.GroupVersionResource
	// Namespace is empty for all namespaces, and for a resource that has none.
	Namespace                    string
	LabelSelector, FieldSelector string
}

// Error is a failed list or watch. The functions of apierrors see through it.
type Error struct {
	// Verb is "list" or "watch".
	Verb  string
	Query Query
	Err   error
}

func (e *Error) Error() string {
	return fmt.Sprintf("cannot %s %s: %v", e.Verb, e.Query.Resource.GroupResource(), e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Verb returns the verb that an error of List or Follow is about.
func Verb(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Verb
	}
	return "list"
}

// Cause returns an error of List or Follow without the words on what was asked for.
func Cause(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Err
	}
	return err
}

func (q Query) check() error {
	if q.Resource.Group == "" && strings.EqualFold(q.Resource.Resource, "secrets") {
		return ErrSecrets
	}
	return checkSegments(q.Resource.Group, q.Resource.Version, q.Resource.Resource, q.Namespace)
}

func (q Query) request(params url.Values) request {
	at := path.Join("/apis", q.Resource.Group, q.Resource.Version)
	if q.Resource.Group == "" {
		at = path.Join("/api", q.Resource.Version)
	}
	if q.Namespace != "" {
		at = path.Join(at, "namespaces", q.Namespace)
	}
	if q.LabelSelector != "" {
		params.Set("labelSelector", q.LabelSelector)
	}
	if q.FieldSelector != "" {
		params.Set("fieldSelector", q.FieldSelector)
	}
	return request{path: path.Join(at, q.Resource.Resource), params: params, setsClock: q.Resource.Group == ""}
}

// List calls each with the JSON of every object, which has its apiVersion and kind and may be kept.
// It reads page by page, holds one object at a time, and stops at the first error.
func (c *Client) List(ctx context.Context, q Query, each func(object []byte) error) error {
	if err := q.check(); err != nil {
		return err
	}
	_, err := c.list(ctx, q, each)
	return err
}

// list returns the resourceVersion from which to watch.
func (c *Client) list(ctx context.Context, q Query, each func(object []byte) error) (string, error) {
	params := url.Values{"limit": {strconv.Itoa(pageSize)}}
	for {
		page, err := c.page(ctx, q.request(params), each)
		if err != nil {
			return "", &Error{Verb: "list", Query: q, Err: err}
		}
		if page.Continue == "" {
			return page.ResourceVersion, nil
		}
		params.Set("continue", page.Continue)
	}
}

func (c *Client) page(ctx context.Context, r request, each func(object []byte) error) (metav1.ListMeta, error) {
	select {
	case c.listing <- struct{}{}:
	case <-ctx.Done():
		return metav1.ListMeta{}, ctx.Err()
	}
	release := time.AfterFunc(slowPage, func() { <-c.listing })
	defer func() {
		if release.Stop() {
			<-c.listing
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := c.open(ctx, r)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	return decodeList(body, each)
}

func decodeList(body io.Reader, each func(object []byte) error) (page metav1.ListMeta, err error) {
	decoder := json.NewDecoder(body)
	if first, err := decoder.Token(); err != nil {
		return page, err
	} else if first != json.Delim('{') {
		return page, errors.New("the answer is not a list")
	}
	var list metav1.TypeMeta
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return page, err
		}
		switch key {
		case "apiVersion":
			err = decoder.Decode(&list.APIVersion)
		case "kind":
			err = decoder.Decode(&list.Kind)
		case "metadata":
			err = decoder.Decode(&page)
		case "items":
			err = decodeItems(decoder, list, each)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return page, err
		}
	}
	_, err = decoder.Token() // A list that was cut short must not pass for a whole one.
	return page, err
}

func decodeItems(decoder *json.Decoder, list metav1.TypeMeta, each func(object []byte) error) error {
	if first, err := decoder.Token(); err != nil || first == nil {
		return err
	}
	for decoder.More() {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		// Built-in kinds state their type once, ahead of the items.
		if list.Kind != "" && bytes.HasPrefix(item, []byte(`{"metadata"`)) {
			item = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,%s`, list.APIVersion, strings.TrimSuffix(list.Kind, "List"), item[1:])
		}
		if err := each(item); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
