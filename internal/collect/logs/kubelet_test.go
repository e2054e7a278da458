package logs

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
)

// kubelet serves logs as a real one does, on synctest's clock.
type kubelet struct {
	mu   sync.Mutex
	pods map[string]*podLog
	// refuse, if set, may answer a request with a text or an error.
	refuse func(params url.Values) (string, error)
	// cutAfter, if set, ends each followed or previous log after that many bytes.
	cutAfter                 int
	open, mostOpen, requests int
}

type podLog struct{ current, previous *logFile }

type logFile struct {
	lines []stampedLine
	ended bool
}

type stampedLine struct {
	at   time.Time
	text string
}

func (k *kubelet) Now() time.Time { return time.Now() }

func (k *kubelet) change(pod string, change func(*podLog)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.pods[pod] == nil {
		k.pods[pod] = &podLog{current: &logFile{}}
	}
	change(k.pods[pod])
}

// printAt logs lines that all have the same time.
func (k *kubelet) printAt(at time.Time, pod string, texts ...string) {
	k.change(pod, func(p *podLog) {
		for _, text := range texts {
			p.current.lines = append(p.current.lines, stampedLine{at, text})
		}
	})
}

func (k *kubelet) print(pod string, texts ...string) { k.printAt(time.Now(), pod, texts...) }

func (k *kubelet) restart(pod string) {
	k.change(pod, func(p *podLog) { p.current.ended, p.previous, p.current = true, p.current, &logFile{} })
}

// rotate begins a new file, and leaves the open streams stalled on the old one.
func (k *kubelet) rotate(pod string) { k.change(pod, func(p *podLog) { p.current = &logFile{} }) }

func (k *kubelet) Logs(ctx context.Context, _, pod string, params url.Values) (io.ReadCloser, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests++
	if k.refuse != nil {
		if text, err := k.refuse(params); text != "" || err != nil {
			return io.NopCloser(strings.NewReader(text)), err
		}
	}
	file := k.pods[pod].current
	if params.Has("previous") {
		if file = k.pods[pod].previous; file == nil {
			return nil, apierrors.NewBadRequest("previous terminated container not found")
		}
	}
	since, err := time.Parse(time.RFC3339, params.Get("sinceTime"))
	if err != nil {
		return nil, err
	}
	k.open++
	k.mostOpen = max(k.mostOpen, k.open)
	s := &stream{kubelet: k, done: ctx.Done(), file: file, since: since, follow: params.Has("follow")}
	if s.Reader = readerFunc(s.read); (s.follow || params.Has("previous")) && k.cutAfter > 0 {
		s.Reader = io.LimitReader(s.Reader, int64(k.cutAfter))
	}
	return s, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type stream struct {
	io.Reader
	kubelet *kubelet
	done    <-chan struct{}
	file    *logFile
	since   time.Time
	follow  bool
	next    int
	pending []byte
}

func (s *stream) read(p []byte) (int, error) {
	for {
		s.kubelet.mu.Lock()
		for _, l := range s.file.lines[s.next:] {
			if !l.at.Before(s.since) {
				s.pending = fmt.Appendf(s.pending, "%s %s\n", l.at.In(time.FixedZone("", 3600)).Format("2006-01-02T15:04:05.000000000Z07:00"), l.text)
			}
		}
		s.next = len(s.file.lines)
		ended := s.file.ended || !s.follow
		s.kubelet.mu.Unlock()
		if n := copy(p, s.pending); n > 0 {
			s.pending = s.pending[n:]
			return n, nil
		}
		if ended {
			return 0, io.EOF
		}
		select {
		case <-s.done:
			return 0, context.Canceled
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *stream) Close() error {
	s.kubelet.mu.Lock()
	defer s.kubelet.mu.Unlock()
	s.kubelet.open--
	return nil
}

// fixture is a Reader that runs on a kubelet, with no containers at first.
type fixture struct {
	*kubelet
	*Reader
	t      *testing.T
	unseen unseen.List
	stop   func()

	recordsMu sync.Mutex
	records   []intake.Record
}

func run(t *testing.T, streams int, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(24 * time.Hour) // Lines from before 2000 would have no date.
		f := &fixture{t: t, kubelet: &kubelet{pods: map[string]*podLog{}}}
		f.Reader = NewReader(f.kubelet, Options{Since: 15 * time.Minute, Streams: streams, Unseen: &f.unseen}, func(r *intake.Record) {
			f.recordsMu.Lock()
			defer f.recordsMu.Unlock()
			kept := *r
			kept.Text = slices.Clone(r.Text)
			f.records = append(f.records, kept)
		})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() {
			if err := f.Run(ctx); err != nil {
				t.Error(err)
			}
		})
		f.stop = func() { cancel(); running.Wait() }
		defer f.stop()
		test(f)
	})
}

// pass moves the fake clock on.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func running(pod string, restarts int) Container {
	return Container{Namespace: "ops", Pod: pod, Name: "manager", ID: fmt.Sprint("containerd://", restarts), Restarts: restarts, Running: true}
}

func (f *fixture) set(containers ...Container) {
	f.Set(containers)
	pass(time.Second)
}

func (f *fixture) refuseWith(refuse func(url.Values) (string, error)) {
	f.kubelet.mu.Lock()
	defer f.kubelet.mu.Unlock()
	f.refuse = refuse
}

func (f *fixture) wantLines(pod string, want ...string) {
	f.t.Helper()
	f.recordsMu.Lock()
	defer f.recordsMu.Unlock()
	var got []string
	for _, r := range f.records {
		if r.Source.Pod == pod {
			got = append(got, string(r.Text))
		}
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the lines of %s are\n%.80q, want\n%.80q", pod, got, want)
	}
}

// wantUnseen wants one sentence for each of parts, which holds it.
func (f *fixture) wantUnseen(parts ...string) {
	f.t.Helper()
	if got := f.unseen.Sentences(); !slices.EqualFunc(got, parts, strings.Contains) {
		f.t.Fatalf("unseen is %q, want sentences with %q", got, parts)
	}
}
