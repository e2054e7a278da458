package intake

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// ErrOtherProtocol reports a request that was meant for another kind of server, or another route.
var ErrOtherProtocol = errors.New("this route does not take the body's protocol")

// protocols tells a JSON body by how it starts, without white space.
var protocols = []struct{ start, name string }{
	{`{"streams":[{`, "a Loki push"},
	{`{"streams":[]}`, "a Loki push"},
	{`{"index":{"_`, "an Elasticsearch bulk request"},
	{`{"index":{}}`, "an Elasticsearch bulk request"},
	{`{"create":{"_`, "an Elasticsearch bulk request"},
	{`{"create":{}}`, "an Elasticsearch bulk request"},
	{`{"resourceLogs":[`, "OTLP"},
	{`{"resourceMetrics":[`, "OTLP metrics"},
	{`{"resourceSpans":[`, "OTLP traces"},
}

// checkProtocol refuses a body that would otherwise pass for a few lines of no interest. A
// Content-Type refuses no body that is plainly logs, since senders often get it wrong.
func checkProtocol(head []byte, contentType string) error {
	head = head[:min(len(head), sampleSize)]
	for _, protocol := range protocols {
		if startsWithJSON(head, protocol.start) {
			return fmt.Errorf("%w, which is %s", ErrOtherProtocol, protocol.name)
		}
	}
	// These are the tags of a message's first two fields.
	const first, second = 0x0a, 0x12
	declared := strings.Contains(contentType, "protobuf") || strings.Contains(contentType, "grpc")
	opens, continues := len(head) > 0 && head[0] == first, bytes.IndexByte(head, second) >= 0
	if (opens && continues || declared && !holdsLogs(head)) && sniff(head) != msgpack {
		return fmt.Errorf("%w, which is protobuf, as in a Loki push or OTLP", ErrOtherProtocol)
	}
	return nil
}

// holdsLogs reports whether head is text in which a line opens a JSON record or a log entry.
func holdsLogs(head []byte) bool {
	for line := range bytes.Lines(head) {
		if startsWithJSON(line, `{"`) || startsWithJSON(line, `[{"`) || logline.OpensEntry(line) {
			return sniff(head) == plainText
		}
	}
	return false
}

func startsWithJSON(data []byte, start string) bool {
	pos := 0
	for i := range len(start) {
		if pos = jsonscan.SkipSpace(data, pos); pos == len(data) || data[pos] != start[i] {
			return false
		}
		pos++
	}
	return true
}
