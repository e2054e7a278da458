// Package receive serves the routes that take logs. It bounds the memory that requests use,
// parses their bodies, and answers 200 only once the result is committed.
package receive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

const (
	// commitTimeout lets a 503 reach Fluent Bit, which hangs up after 60 s.
	commitTimeout = 30 * time.Second
	// A body is heavy if it unpacks to more than lightBytes or makes more than one part.
	lightBytes = 8 << 20
	// partWeight is the most that one commit holds, as measured by [parse.Parser.Weight].
	partWeight = 30_000
)

var (
	errBodyCutShort = errors.New("the body could not be read to its end")
	errNotStored    = errors.New("the database cannot store the logs now")
	errHeavy        = errors.New("the body needs the heavy slot")
)

// Appender stores a batch, and returns nil only once it is committed.
type Appender interface {
	Append(ctx context.Context, cluster string, batch model.Batch) error
}

// Limits bound what requests may cost. A zero field takes its default.
type Limits struct {
	intake.Limits
	// Requests is how many bodies are parsed and committed at once.
	Requests int
}

// Ingester parses request bodies and commits the results. It is safe for concurrent use.
type Ingester struct {
	appender  Appender
	limits    intake.Limits
	admission admission
	behind    atomic.Pointer[[]string]
	count     func(model.Outcomes)
	logger    *zap.Logger
	parsers   sync.Pool
}

// NewIngester returns an Ingester that calls count for each body that it has committed.
func NewIngester(appender Appender, limits Limits, parsing parse.Options, count func(model.Outcomes), logger *zap.Logger) *Ingester {
	in := &Ingester{appender: appender, limits: limits.Limits, count: count, logger: logger}
	in.limits.Body = cmp.Or(limits.Body, intake.DefaultLimits().Body)
	in.admission = newAdmission(cmp.Or(limits.Requests, DefaultMaxRequests))
	in.parsers.New = func() any { return parse.New(parsing) }
	return in
}

// SetBehind makes the Ingester answer 429 to some clusters, for as long as the worker cannot keep up with them.
func (in *Ingester) SetBehind(clusters []string) { in.behind.Store(&clusters) }

// bodyReader hands the records of one request's body to a sink.
type bodyReader func(io.Reader, http.Header, intake.Limits, intake.Sink) error

// request is a body to ingest, with what its HTTP request says about it.
type request struct {
	cluster       string
	referenceTime model.Time
	body          io.Reader
	length        int64
	header        http.Header
	read          bodyReader
}

// Ingest stores one body.
func (in *Ingester) Ingest(ctx context.Context, cluster string, body io.Reader, header http.Header) (model.Outcomes, error) {
	return in.ingest(ctx, request{cluster: cluster, body: body, length: -1, header: header, read: intake.ReadRequest})
}

func (in *Ingester) ingest(ctx context.Context, d request) (model.Outcomes, error) {
	if behind := in.behind.Load(); behind != nil && slices.Contains(*behind, d.cluster) {
		return model.Outcomes{}, errBehind
	}
	t := ticket{admission: &in.admission, waitLeft: maxWait}
	defer t.release()
	chunks, err := t.receive(ctx, d.body, d.length, in.limits.Body)
	if err != nil {
		return model.Outcomes{}, err
	}
	read := func(limit int64, sink intake.Sink) error {
		body, limits := slices.Clone(chunks), in.limits
		limits.Body = limit
		return d.read(&body, d.header, limits, sink)
	}

	if _, err := t.take(ctx, t.slots, nil); err != nil {
		return model.Outcomes{}, err
	}
	outcomes, err := in.store(ctx, d, false, func(sink intake.Sink) error { return read(min(in.limits.Body, lightBytes), sink) })
	if tooLarge := errors.Is(err, intake.ErrBodyTooLarge); !errors.Is(err, errHeavy) && (!tooLarge || in.limits.Body <= lightBytes) {
		return outcomes, err
	}

	if err := t.takeHeavy(ctx); err != nil {
		return model.Outcomes{}, err
	}
	// A dry run, so that no part is stored of a body that turns out corrupt or too large.
	if err := read(in.limits.Body, discard{}); err != nil {
		return model.Outcomes{}, err
	}
	return in.store(ctx, d, true, func(sink intake.Sink) error { return read(in.limits.Body, sink) })
}

// store parses and commits the records that read produces. Unless inParts is set, it returns
// errHeavy for a body that needs more than one commit.
func (in *Ingester) store(ctx context.Context, d request, inParts bool, read func(intake.Sink) error) (model.Outcomes, error) {
	parser := in.parsers.Get().(*parse.Parser)
	parser.SetReferenceTime(d.referenceTime)
	defer func() {
		parser.Reset()
		in.parsers.Put(parser)
	}()
	commit := func() error {
		ctx, cancel := context.WithTimeout(ctx, commitTimeout)
		defer cancel()
		if err := in.appender.Append(ctx, d.cluster, parser.TakePart()); err != nil {
			return fmt.Errorf("%w: %w", errNotStored, err)
		}
		return nil
	}
	sink := &partSink{Parser: parser, full: commit}
	if !inParts {
		sink.full = func() error { return errHeavy }
	}
	if err := cmp.Or(read(sink), sink.err); err != nil {
		return model.Outcomes{}, err
	}
	if err := commit(); err != nil {
		return model.Outcomes{}, err
	}
	in.count(parser.Outcomes())
	return parser.Outcomes(), nil
}

// partSink calls full before a parser's batch grows too large, and takes nothing after an error.
type partSink struct {
	*parse.Parser
	full func() error
	err  error
}

// Record implements [intake.Sink].
func (s *partSink) Record(record *intake.Record) {
	// A stack trace stays in the same part as its line, unless that would double the size of the
	// part.
	if weight := s.Weight(); s.err == nil && weight >= partWeight && (!record.Frame || weight >= 2*partWeight) {
		s.err = s.full()
	}
	if s.err == nil {
		s.Parser.Record(record)
	}
}

type discard struct{}

func (discard) Record(*intake.Record) {}
func (discard) Skip(intake.Fault)     {}
