package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connections  = 4
	pollInterval = 25 * time.Millisecond
)

// sender posts a corpus as a shipper would.
type sender struct {
	*corpus
	client *http.Client
	file   *os.File
	memory []byte
}

func newSender(c *corpus) (s *sender, err error) {
	s = &sender{corpus: c, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}}
	if c.onDisk {
		s.file, err = os.Open(c.path)
	} else {
		s.memory, err = os.ReadFile(c.path)
	}
	return s, err
}

func (s *sender) close() {
	s.client.CloseIdleConnections()
	if s.file != nil {
		_ = s.file.Close()
	}
}

// dueAfter spreads the bodies evenly over the corpus's time.
func (c *corpus) dueAfter(body int) time.Duration {
	return (c.over * time.Duration(body) / time.Duration(len(c.bodies))).Truncate(c.flush)
}

// send posts each body when it is due. A burst goes as fast as it is answered.
func (s *sender) send(ctx context.Context, url string) error {
	group, posting := errgroup.WithContext(ctx)
	group.SetLimit(connections)
	start := time.Now()
	for i, body := range s.bodies {
		if pause(posting, time.Until(start.Add(s.dueAfter(i)))) != nil {
			break
		}
		group.Go(func() error { return s.post(posting, url, body) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *sender) post(ctx context.Context, url string, body span) error {
	for {
		var content io.Reader = io.NewSectionReader(s.file, body.offset, body.size)
		if !s.onDisk {
			content = bytes.NewReader(s.memory[body.offset:][:body.size])
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, content)
		if err != nil {
			return err
		}
		request.ContentLength = body.size
		request.Header.Set("Content-Type", s.contentType)
		if s.gzip {
			request.Header.Set("Content-Encoding", "gzip")
		}
		response, err := s.client.Do(request)
		if err != nil {
			return err
		}
		if _, err = readResponse(response); response.StatusCode != http.StatusTooManyRequests {
			return err
		}
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		if err := pause(ctx, time.Duration(max(seconds, 1))*time.Second); err != nil {
			return err
		}
	}
}

func call(ctx context.Context, method, url string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	return readResponse(response)
}

func get(ctx context.Context, url string) ([]byte, error) { return call(ctx, http.MethodGet, url, nil) }

func readResponse(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.300q", response.Request.URL.Path, response.Status, body)
	}
	return body, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// poll asks until it is done or fails, for two minutes at most.
func poll(ctx context.Context, every time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx, every); err != nil {
			return err
		}
	}
}
