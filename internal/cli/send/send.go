// Package send forwards records to a loopwatch server, in batches and with retries.
package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	defaultBodySize = 2 << 20
	defaultRetryFor = 2 * time.Minute
	requestTimeout  = time.Minute
	// maxStackTrace is how far a body may grow past its size to keep a stack trace whole.
	maxStackTrace = 8 << 20
)

// Options says where and how to send. Only Server is required.
type Options struct {
	// Server is the server's base URL, such as http://127.0.0.1:9470.
	Server string
	// Cluster is the cluster that the records belong to. Empty leaves it to the server.
	Cluster string
	// ReferenceTime is a date from the input, which gives klog's lines their year. It may be zero.
	ReferenceTime model.Time
	// Token is sent as a bearer token.
	Token string
	// Client defaults to one that gives a request a minute. Redirects are never followed.
	Client *http.Client
	// OnRetry is called, on another goroutine, for each failure that will be retried.
	OnRetry func(err error, wait time.Duration)
	// OnFailure is called, on another goroutine, with the failure that stops the Sender.
	OnFailure func(err error)
	// RetryFor bounds the time spent on retrying one body. The default is two minutes.
	RetryFor time.Duration
	// BodySize is the unpacked size at which a body is sent. The default is 2 MB.
	BodySize int
}

// Sender is an [intake.Sink] that sends its records. One body is in flight while the next fills,
// and a body that fills slowly is sent before it is full. Err and Outcomes are safe for concurrent
// use, and the other methods are not.
type Sender struct {
	ctx      context.Context // A Sink's methods take none.
	options  Options
	endpoint string
	encoder  *zstd.Encoder

	// batchMu guards the batch, which the timer sends too.
	batchMu    sync.Mutex
	flushTimer flushTimer
	ranker     intake.Ranker
	lastNumber int64
	batch      batch
	events     audit.Stream
	inFlight   sync.WaitGroup

	mu       sync.Mutex
	outcomes model.Outcomes
	err      error
}

// New returns a Sender, which sends until ctx ends and must be closed.
func New(ctx context.Context, options Options) (*Sender, error) {
	endpoint, err := logsURL(options.Server, options.Cluster, options.ReferenceTime)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(options.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the token holds a control character, such as a line end")
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, fmt.Errorf("starting the compressor: %w", err)
	}
	client := *cmp.Or(options.Client, &http.Client{Timeout: requestTimeout})
	// Following a redirect would turn the POST into a GET, and drop the records.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	options.Client = &client
	options.RetryFor = cmp.Or(options.RetryFor, defaultRetryFor)
	options.BodySize = cmp.Or(options.BodySize, defaultBodySize)
	return &Sender{ctx: ctx, options: options, endpoint: endpoint, encoder: encoder}, nil
}

func logsURL(server, cluster string, referenceTime model.Time) (string, error) {
	const route = "/api/v1/logs"
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not repeated, as it may hold a password.
		return "", errors.New("the server's address must be an http or https URL, such as http://127.0.0.1:9470")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), route) + route
	query := u.Query()
	if cluster != "" {
		query.Set("cluster", cluster)
	}
	if referenceTime.Dated() {
		query.Set("near", referenceTime.UTC().Format(time.RFC3339))
	}
	u.RawQuery = query.Encode()
	return u.String(), nil
}

// Record implements [intake.Sink]. It blocks while the server is behind, and drops the
// record once the Sender has failed. Ranks start again with each file, as numbers do.
func (s *Sender) Record(record *intake.Record) {
	if s.Err() != nil {
		return
	}
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	if record.Number <= s.lastNumber {
		s.ranker.Reset()
	}
	s.lastNumber = record.Number
	ranked := *record
	if ranked.Rank == 0 {
		ranked.Rank = s.ranker.Rank(record)
	}
	if size := len(s.batch.body); size >= s.options.BodySize && !record.Frame || size >= s.options.BodySize+maxStackTrace {
		s.send(s.batch.cut(record.Source.ID(), s.options.BodySize/4))
		s.flushTimer.size = 0 // It was that of the body that has just left.
	}
	s.batch.add(&ranked, &s.events)
	s.startFlushTimer()
}

// Skip implements [intake.Sink].
func (s *Sender) Skip(fault intake.Fault) {
	if fault == intake.TooLarge {
		s.addResult(model.Outcomes{TooLarge: 1}, nil)
	} else {
		s.addResult(model.Outcomes{Malformed: 1}, nil)
	}
}

// Close sends what is left. It returns nil once the server has acknowledged everything.
func (s *Sender) Close() error {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	s.stopFlushTimer()
	s.send(s.batch.body)
	s.batch = batch{}
	s.inFlight.Wait()
	return s.Err()
}

// Err returns the failure that stopped the Sender, if it has stopped.
func (s *Sender) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Outcomes sums the server's answers so far and the records skipped before sending.
func (s *Sender) Outcomes() model.Outcomes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcomes
}

func (s *Sender) send(body []byte) {
	s.inFlight.Wait()
	if len(body) > 0 && s.Err() == nil {
		s.inFlight.Go(func() {
			outcomes, err := s.deliver(s.encoder.EncodeAll(body, nil))
			if s.addResult(outcomes, err); err != nil && s.options.OnFailure != nil {
				s.options.OnFailure(err)
			}
		})
	}
}

func (s *Sender) addResult(outcomes model.Outcomes, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes = s.outcomes.Plus(outcomes)
	if s.err == nil {
		s.err = err
	}
}
