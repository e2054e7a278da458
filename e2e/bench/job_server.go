package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const logsPath = "/api/v1/logs?cluster=bench"

func (b *bench) withLoopwatch(ctx context.Context, use func(daemon) error) error {
	return b.withDaemon(ctx, "/readyz", func(address, dir string) []string {
		return []string{filepath.Join(b.bin, "loopwatch-server"), "--listen", address, "--data-dir", dir}
	}, use)
}

func (b *bench) server(ctx context.Context, c *corpus) (s sample, err error) {
	err = b.withLoopwatch(ctx, func(d daemon) (err error) {
		s, err = d.measureServer(ctx, c)
		return err
	})
	return s, err
}

// measureServer ends with one listing of the objects, as its peer ends with one query for their counts.
func (d daemon) measureServer(ctx context.Context, c *corpus) (sample, error) {
	var items []item
	s, err := d.measureSending(ctx, c, logsPath, func() (err error) {
		items, err = d.countedObjects(ctx, c)
		return err
	})
	if err != nil {
		return s, err
	}
	return s, c.truth.checkItems(items)
}

// serverOnRecording has no total to wait for, so it waits for an empty inbox.
func (b *bench) serverOnRecording(ctx context.Context, c *corpus) (s sample, err error) {
	err = b.withDatabase(ctx, func(d daemon, db database) (err error) {
		s, err = d.measureSending(ctx, c, logsPath, func() error {
			if err := poll(ctx, pollInterval, func() (bool, error) { return db.inboxIsEmpty(ctx) }); err != nil {
				return err
			}
			_, err := d.objects(ctx)
			return err
		})
		return err
	})
	return s, err
}

func (d daemon) passes(ctx context.Context) (total int, err error) {
	page, err := get(ctx, d.url+"/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.SplitSeq(string(page), "\n") {
		if strings.HasPrefix(line, `loopwatch_reconciles_total{cluster="bench"`) {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			if err != nil {
				return 0, err
			}
			total += int(value)
		}
	}
	return total, nil
}

// awaitPasses waits for as long as the count keeps changing, since a backlog may take many minutes.
func awaitPasses(ctx context.Context, passes func(context.Context) (int, error), want int, every time.Duration) error {
	for got := 0; got != want; {
		last := got
		err := poll(ctx, every, func() (changed bool, err error) {
			got, err = passes(ctx)
			return got != last, err
		})
		switch {
		case err != nil:
			return fmt.Errorf("at %d of %d passes: %w", last, want, err)
		case got > want:
			return fmt.Errorf("wrong answer: %d passes, want %d", got, want)
		case got < want:
			_ = pause(ctx, every) // If ctx has ended, the next poll fails.
		}
	}
	return nil
}

type page struct {
	Items []item
	Next  string
	Total int
}

func (d daemon) list(ctx context.Context, path string) (p page, err error) {
	body, err := get(ctx, d.url+"/api/v1/"+path)
	if err == nil {
		err = json.Unmarshal(body, &p)
	}
	return p, err
}

// countedObjects waits until all of a corpus is counted, and lists the objects.
func (d daemon) countedObjects(ctx context.Context, c *corpus) ([]item, error) {
	if err := awaitPasses(ctx, d.passes, c.truth.passes(), c.pollInterval()); err != nil {
		return nil, err
	}
	return d.objects(ctx)
}

func (d daemon) objects(ctx context.Context) ([]item, error) {
	var items []item
	for query := (url.Values{"cluster": {"bench"}, "limit": {"1000"}}); ; {
		p, err := d.list(ctx, "objects?"+query.Encode())
		if err != nil {
			return nil, err
		}
		if items = append(items, p.Items...); p.Next == "" {
			return items, nil
		}
		query.Set("cursor", p.Next)
	}
}

const (
	victoriaInsert = "/insert/jsonline?_msg_field=log&_time_field=time&ignore_fields=date,stream,_p,kubernetes*"
	// Reading only start lines halves the cost. One pattern fits JSON and console lines, with namespace and name as one field.
	victoriaQuery = `Reconciling | extract '},<plain:object>"reconcileID":<plain:_>"<plain:id>"' | stats by (object) count_uniq_hash(id) passes`
	victoriaRow   = `namespace\W+(?P<ns>[\w-]+)\W+name\W+(?P<name>[\w-]+)\W+passes\W+(?P<passes>\d+)`
)

func (b *bench) victoriaLogs(ctx context.Context, c *corpus) (s sample, err error) {
	err = b.withDaemon(ctx, "/health", func(address, dir string) []string {
		return []string{"victoria-logs", "-httpListenAddr", address, "-storageDataPath", dir}
	}, func(d daemon) (err error) {
		var rows []byte
		s, err = d.measureSending(ctx, c, victoriaInsert, func() (err error) {
			if _, err = call(ctx, http.MethodPost, d.url+"/internal/force_flush", nil); err == nil {
				rows, err = get(ctx, d.url+"/select/logsql/query?query="+url.QueryEscape(victoriaQuery))
			}
			return err
		})
		if err != nil {
			return err
		}
		return c.truth.checkPeer(rows, victoriaRow)
	})
	return s, err
}

// discard runs in this process, so all its CPU time shows as the sender's.
func discard(ctx context.Context, c *corpus) (sample, error) {
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Hiding io.Discard's ReadFrom lets the larger buffer be used.
		if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, 128<<10)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}))
	defer sink.Close()
	s, err := daemon{url: sink.URL, pid: os.Getpid()}.measureSending(ctx, c, "/", func() error { return nil })
	return sample{wall: s.wall, senderCPU: s.senderCPU}, err
}
