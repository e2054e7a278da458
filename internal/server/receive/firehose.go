package receive

import (
	"net/http"
	"time"

	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

const (
	firehoseRequestID = "X-Amz-Firehose-Request-Id"
	maxFirehoseText   = 512
)

// firehoseAnswer is the body that Amazon Data Firehose requires. It takes any other for a failure,
// even with a 200.
type firehoseAnswer struct {
	RequestID    string `json:"requestId"`
	Timestamp    int64  `json:"timestamp"`
	ErrorMessage string `json:"errorMessage,omitempty"`
}

// answerFirehose reports whether the request is from Firehose, and answers it if so.
func answerFirehose(w http.ResponseWriter, r *http.Request, status int, cause string) bool {
	id := r.Header.Get(firehoseRequestID)
	if id == "" {
		return false
	}
	cause = mask.String(cause)
	respond.JSON(w, status, firehoseAnswer{
		RequestID: id[:min(len(id), maxFirehoseText)], Timestamp: time.Now().UnixMilli(), ErrorMessage: cause[:min(len(cause), maxFirehoseText)],
	})
	return true
}
