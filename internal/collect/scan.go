// Package collect reads a live cluster. It runs its subpackages together: operators finds the
// operators, logs reads their logs, and objects watches what they reconcile. All that they learn
// leaves as records, so a report, a saved file and a server are told the same.
package collect

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/collect/objects"
	"github.com/loopwatch/loopwatch/internal/collect/operators"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// checkEvery is how soon a change in what goes unseen is told.
	checkEvery = 2 * time.Second
	// askEvery is how often the API server is asked whether it answers, and how long it has to do so.
	askEvery = 10 * time.Second
	// shortestLoop is the least time in which most silent loops can be found.
	shortestLoop = time.Minute
)

// Options says what to scan.
type Options struct {
	// Namespace is empty for all.
	Namespace string
	// Operators and Resources name more of each than the scan finds by itself.
	Operators, Resources []string
	// For is how long to scan. Zero means until stopped.
	For time.Duration
	// Logs has the operators' logs read, from Since ago.
	Logs  bool
	Since time.Duration
	// Collector tells a server to expect the scan to go on.
	Collector bool
	// Unseen gathers what the scan cannot see. The caller may add to it.
	Unseen *unseen.List
	// OnUnseen, if set, is called with each sentence when it enters Unseen.
	OnUnseen func(sentence string)
	// OnContainers, if set, is given the containers before their logs are read.
	OnContainers func([]logs.Container)
	// ProvedByLog, if set, tells whether a guess's log has shown it to be an operator.
	ProvedByLog func(model.Workload) bool
}

// Progress is how much a scan has read so far.
type Progress struct {
	// Containers are the operators'.
	Containers, LogLines, Objects int
	// Listing counts the resources that have yet to be listed.
	Listing int
}

// Scan is one reading of a cluster.
type Scan struct {
	client  *apiserver.Client
	options Options
	reader  *logs.Reader
	source  *model.Source

	// emitting is held while a sink takes a record, which may be for as long as a server is down.
	emitting sync.Mutex
	sink     func(*intake.Record)
	number   int64

	mu       sync.Mutex
	progress Progress

	// beat is the latest heartbeat.
	beat model.Heartbeat
}

// NewScan returns a Scan that can be run once.
func NewScan(client *apiserver.Client, options Options) *Scan {
	// A server keeps one heartbeat for each name, and a scan must not replace a collector's.
	name := "scan"
	if options.Collector {
		name = "collector"
	}
	if options.Namespace != "" {
		name += " of " + options.Namespace
	}
	return &Scan{client: client, options: options, source: model.NewSource(model.Source{Name: name})}
}

// Run scans until the time is up or ctx ends, neither of which is an error. It gives sink one record
// at a time, which is valid during the call. The last one tells what went unseen.
func (s *Scan) Run(ctx context.Context, sink func(*intake.Record)) error {
	o, began := s.options, time.Now()
	// Numbers from the clock put a restarted collector's records after the earlier ones.
	s.sink, s.number = sink, began.UnixNano()
	s.beat = model.Heartbeat{Began: model.At(s.client.Now()), Collector: o.Collector}
	running, stop := context.WithCancel(ctx)
	defer stop()
	if o.For > 0 {
		// Not a deadline, which the requests would take for a time-out of their own.
		defer time.AfterFunc(o.For, stop).Stop()
	}
	if err := s.runParts(running); err != nil {
		return err
	}
	if ran := time.Since(began); !o.Collector && ran < shortestLoop && (ran < o.For || o.For == 0) {
		o.Unseen.Set("stopped", fmt.Sprintf("The scan was stopped after %s, and a loop that nobody logs takes a minute or more to show.", format.Duration(ran.Round(time.Second))))
	}
	s.emitHeartbeat(o.Unseen.Sentences())
	return nil
}

func (s *Scan) runParts(ctx context.Context) error {
	o := s.options
	parts, ctx := errgroup.WithContext(ctx)
	crashes := new(operators.Crashes)
	s.reader = logs.NewReader(s.client, logs.Options{Since: o.Since, Unseen: o.Unseen}, func(record *intake.Record) {
		s.update(func(p *Progress) { p.LogLines++ })
		crashes.Read(record)
		s.emit(record)
	})
	if o.Logs {
		parts.Go(func() error { return s.reader.Run(ctx) })
	}
	parts.Go(func() error {
		where := operators.Options{Namespace: o.Namespace, Named: o.Operators, Unseen: o.Unseen, Source: s.source}
		where.Crashes, where.ProvedByLog = crashes, o.ProvedByLog
		return operators.Follow(ctx, s.client, where, func(containers []logs.Container) {
			s.update(func(p *Progress) { p.Containers = len(containers) })
			if o.OnContainers != nil {
				o.OnContainers(containers)
			}
			if o.Logs {
				s.reader.Set(containers)
			}
		}, s.emit)
	})
	parts.Go(func() error {
		return objects.Scan(ctx, s.client, objects.Options{Namespace: o.Namespace, Also: o.Resources, Unseen: o.Unseen, Progress: func(seen objects.Progress) {
			s.update(func(p *Progress) { p.Objects, p.Listing = seen.Objects, seen.Resources-seen.Listed })
		}}, s.emit)
	})
	parts.Go(func() error {
		s.keepBeating(ctx)
		return nil
	})
	parts.Go(func() error {
		keepAsking(ctx, time.Tick(askEvery), s.client, o.Unseen)
		return nil
	})
	return parts.Wait()
}

func (s *Scan) emit(record *intake.Record) {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	numbered := *record
	s.number++
	numbered.Number = s.number
	s.sink(&numbered)
}

// keepBeating emits a heartbeat regularly, and sooner if it has something new to tell.
func (s *Scan) keepBeating(ctx context.Context) {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	var last time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		sentences := s.options.Unseen.Sentences()
		if time.Since(last) < heartbeat.Interval && slices.Equal(sentences, s.beat.Unseen) {
			continue
		}
		for _, sentence := range sentences {
			if s.options.OnUnseen != nil && !slices.Contains(s.beat.Unseen, sentence) {
				s.options.OnUnseen(sentence)
			}
		}
		s.emitHeartbeat(sentences)
		last = time.Now()
	}
}

// keepAsking tells when the API server stops answering, which a watch cannot tell from a quiet cluster.
func keepAsking(ctx context.Context, ticks <-chan time.Time, client *apiserver.Client, missed *unseen.List) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		asking, cancel := context.WithTimeout(ctx, askEvery)
		if client.Answers(asking) {
			missed.Clear(unseen.KeyServer)
		} else if ctx.Err() == nil {
			missed.Set(unseen.KeyServer, "The API server at "+client.Host()+" stopped answering, so what happened since then is unseen.")
		}
		cancel()
	}
}

func (s *Scan) emitHeartbeat(sentences []string) {
	// The latest heartbeat counts, and the estimate of the API server's clock may step back.
	s.beat.At = max(model.At(s.client.Now()), s.beat.At.Add(time.Millisecond))
	s.beat.Unseen, s.beat.ReadsLogs = sentences, s.reader.Reading()
	s.emit(&intake.Record{Text: heartbeat.Line(s.beat), Source: s.source, Time: s.beat.At, Rank: 1})
}

func (s *Scan) update(change func(*Progress)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.progress)
}

// Progress may be called while the scan runs.
func (s *Scan) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress
}
