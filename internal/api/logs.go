package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// DefaultCluster holds the logs that name no cluster.
const DefaultCluster = "default"

// commitTimeout lets a 503 reach Fluent Bit, which hangs up after 60 s.
const commitTimeout = 30 * time.Second

// clusterName is wide enough for kubeconfig context names, EKS's ARNs included.
var clusterName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@-]{0,127}$`)

// CheckCluster tells why a name cannot be a cluster's.
func CheckCluster(name string) error {
	if !clusterName.MatchString(name) {
		return fmt.Errorf("want up to 128 letters, digits and ._:/@-, the first a letter or digit, not %q", name)
	}
	return nil
}

var (
	errBodyCutShort = errors.New("the body could not be read to its end")
	errNotStored    = errors.New("the database cannot store the logs now")
)

// Appender stores a batch, and returns nil only once it is committed.
type Appender interface {
	Append(ctx context.Context, cluster string, batch model.Batch) error
}

// Ingester takes request bodies from bytes to a commit. It is safe for concurrent use.
type Ingester struct {
	appender Appender
	limits   intake.Limits
	count    func(model.Outcomes)
	logger   *zap.Logger
	parsers  sync.Pool
}

// NewIngester returns an Ingester that calls count for each body that it has committed.
func NewIngester(appender Appender, limits intake.Limits, parsing parse.Options, count func(model.Outcomes), logger *zap.Logger) *Ingester {
	in := &Ingester{appender: appender, limits: limits, count: count, logger: logger}
	in.parsers.New = func() any { return parse.New(parsing) }
	return in
}

// bodyReader hands the records of one request's body to a sink.
type bodyReader func(io.Reader, http.Header, intake.Limits, intake.Sink) error

// Ingest stores all of one body, or none of it.
func (in *Ingester) Ingest(ctx context.Context, cluster string, body io.Reader, header http.Header) (model.Outcomes, error) {
	return in.ingest(ctx, cluster, 0, body, header, intake.ReadRequest)
}

func (in *Ingester) ingest(ctx context.Context, cluster string, near model.Time, body io.Reader, header http.Header, read bodyReader) (model.Outcomes, error) {
	parser := in.parsers.Get().(*parse.Parser)
	parser.SetNear(near)
	defer func() {
		parser.Reset()
		in.parsers.Put(parser)
	}()

	watched := &watchedReader{Reader: body}
	err := inflating(read)(watched, header, in.limits, parser)
	if watched.err != nil {
		return model.Outcomes{}, fmt.Errorf("%w: %w", errBodyCutShort, watched.err)
	}
	if err != nil {
		return model.Outcomes{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if err := in.appender.Append(ctx, cluster, parser.Batch()); err != nil {
		return model.Outcomes{}, fmt.Errorf("%w: %w", errNotStored, err)
	}
	outcomes := parser.Outcomes()
	in.count(outcomes)
	return outcomes, nil
}

// ServeHTTP answers POST /logs.
func (in *Ingester) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outcomes, refused := in.serve(w, r, intake.ReadRequest)
	if refused != nil {
		WriteError(w, refused.status, refused.cause)
		return
	}
	writeJSON(w, http.StatusOK, outcomes)
}

// serve stores a request's logs, and leaves the answer's body to the caller.
func (in *Ingester) serve(w http.ResponseWriter, r *http.Request, read bodyReader) (model.Outcomes, *refusal) {
	cluster, err := clusterOf(r)
	if err != nil {
		return model.Outcomes{}, in.refuse(w, r, refusal{http.StatusBadRequest, "cluster: " + err.Error()}, err)
	}
	near, err := nearOf(r)
	if err != nil {
		return model.Outcomes{}, in.refuse(w, r, refusal{http.StatusBadRequest, "near: want a time such as 2025-06-01T12:00:00Z"}, err)
	}
	outcomes, err := in.ingest(r.Context(), cluster, near, r.Body, r.Header, read)
	if err != nil {
		return model.Outcomes{}, in.refuse(w, r, refusalOf(err), err)
	}
	return outcomes, nil
}

func clusterOf(r *http.Request) (string, error) {
	// URL.Query would drop a garbled name, and file its logs under the default.
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return "", err
	}
	cluster := cmp.Or(values.Get("cluster"), DefaultCluster)
	return cluster, CheckCluster(cluster)
}

// nearOf returns the date that gives klog's lines their year, or zero.
func nearOf(r *http.Request) (model.Time, error) {
	text := r.URL.Query().Get("near")
	if text == "" {
		return 0, nil
	}
	near, err := time.Parse(time.RFC3339, text)
	return model.At(near), err
}

// refusal is the answer to a request that was not stored.
type refusal struct {
	status int
	cause  string
}

// refusalOf chooses the answer to a failure. Shippers delete a chunk for good on a 4xx,
// so that is only for a body which can never succeed. They all retry a 503.
func refusalOf(err error) refusal {
	var undecodable *intake.DecodeError
	switch {
	case errors.Is(err, errNotStored):
		return refusal{http.StatusServiceUnavailable, errNotStored.Error() + ": send them again"}
	case errors.Is(err, intake.ErrBodyTooLarge):
		return refusal{http.StatusRequestEntityTooLarge, err.Error()}
	case errors.As(err, &undecodable):
		return refusal{http.StatusBadRequest, undecodable.Error()}
	default:
		return refusal{http.StatusServiceUnavailable, errBodyCutShort.Error() + ": send it again"}
	}
}

func (in *Ingester) refuse(w http.ResponseWriter, r *http.Request, answer refusal, err error) *refusal {
	in.logger.Warn("refused logs", zap.Int("status", answer.status), zap.String("from", r.RemoteAddr), zap.Error(err))
	if answer.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	return &answer
}

// watchedReader remembers a failure of the connection, which a decoder cannot tell
// from a body that was sent truncated.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
