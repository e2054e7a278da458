package receive

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/server/respond"
)

// DefaultCluster holds the logs that name no cluster.
const DefaultCluster = "default"

var errOtherCluster = errors.New("the token is for another cluster")

// WriteError answers with an error in the form that the request's route uses.
func WriteError(w http.ResponseWriter, r *http.Request, status int, cause string) {
	if strings.HasPrefix(r.URL.Path, OTLPPath) {
		writeOTLP(w, r, status, newRPCStatus(&refusal{status, cause}))
		return
	}
	if !answerFirehose(w, r, status, cause) {
		respond.Error(w, status, cause)
	}
}

// ServeHTTP answers POST /logs and POST /logs/CLUSTER.
func (in *Ingester) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outcomes, refused := in.serve(w, r, intake.ReadRequest)
	if refused != nil {
		WriteError(w, r, refused.status, refused.cause)
		return
	}
	if !answerFirehose(w, r, http.StatusOK, "") {
		respond.JSON(w, http.StatusOK, outcomes)
	}
}

// serve stores a request's logs, and leaves the answer's body to the caller.
func (in *Ingester) serve(w http.ResponseWriter, r *http.Request, read bodyReader) (model.Outcomes, *refusal) {
	cluster, err := clusterOf(r)
	if errors.Is(err, errOtherCluster) {
		return model.Outcomes{}, in.refuse(w, r, refusal{http.StatusForbidden, err.Error()}, err)
	}
	if err != nil {
		return model.Outcomes{}, in.refuse(w, r, refusal{http.StatusBadRequest, "cluster: " + err.Error()}, err)
	}
	referenceTime, err := referenceTimeOf(r)
	if err != nil {
		return model.Outcomes{}, in.refuse(w, r, refusal{http.StatusBadRequest, "near: want a time such as 2025-06-01T12:00:00Z"}, err)
	}
	outcomes, err := in.ingest(r.Context(), request{cluster: cluster, referenceTime: referenceTime, body: r.Body, length: r.ContentLength, header: r.Header, read: read})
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
	// The API server's audit webhook drops a URL's query, so the name may be in the path.
	_, inPath, _ := strings.Cut(strings.TrimRight(r.URL.Path, "/"), "/logs/")
	inQuery := values.Get("cluster")
	if inPath != "" && inQuery != "" && inPath != inQuery {
		return "", fmt.Errorf("the path says %.128q and the query %.128q", inPath, inQuery)
	}
	bound := access.ClusterOf(r.Context())
	cluster := cmp.Or(inPath, inQuery, bound, DefaultCluster)
	if bound != "" && cluster != bound {
		return "", fmt.Errorf("%w than %.128q: leave out ?cluster= to use the token's", errOtherCluster, cluster)
	}
	return cluster, model.CheckClusterName(cluster)
}

// referenceTimeOf reads the parameter near, which gives klog's lines their year. It is zero if absent.
func referenceTimeOf(r *http.Request) (model.Time, error) {
	text := r.URL.Query().Get("near")
	if text == "" {
		return 0, nil
	}
	referenceTime, err := time.Parse(time.RFC3339, text)
	return model.At(referenceTime), err
}

// refusal is the answer to a request that was not stored.
type refusal struct {
	status int
	cause  string
}

// refusalOf chooses the answer to a failure. Shippers delete a chunk for good on a 4xx,
// so that is only for a body which can never succeed. They all retry a 429 and a 503.
func refusalOf(err error) refusal {
	var undecodable *intake.DecodeError
	switch {
	case errors.Is(err, errNotStored):
		return refusal{http.StatusServiceUnavailable, errNotStored.Error() + ": send them again"}
	case errors.Is(err, errBusy), errors.Is(err, errBehind):
		return refusal{http.StatusTooManyRequests, err.Error() + ": send these again"}
	case errors.Is(err, intake.ErrBodyTooLarge):
		return refusal{http.StatusRequestEntityTooLarge, err.Error()}
	case errors.Is(err, intake.ErrOtherProtocol):
		return refusal{http.StatusUnsupportedMediaType, err.Error() + ": send text, JSON lines or msgpack to /api/v1/logs, or OTLP/HTTP logs to " + OTLPPath}
	case errors.As(err, &undecodable):
		return refusal{http.StatusBadRequest, undecodable.Error()}
	default:
		return refusal{http.StatusServiceUnavailable, errBodyCutShort.Error() + ": send it again"}
	}
}

func (in *Ingester) refuse(w http.ResponseWriter, r *http.Request, answer refusal, err error) *refusal {
	in.logger.Warn("refused logs", zap.Int("status", answer.status), zap.String("from", r.RemoteAddr), zap.Error(err))
	if answer.status == http.StatusServiceUnavailable || answer.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	return &answer
}
