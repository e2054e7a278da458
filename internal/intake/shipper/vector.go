package shipper

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// fromVector reports whether the envelope is a Vector event. A program's own line may also have
// "message" and "timestamp", so those two are not enough.
func (e *envelope) fromVector() bool {
	switch {
	case e.timestamp == nil, e.hasLog:
		return false
	case string(e.sourceType) == `"kubernetes_logs"`:
		return true
	case e.message == nil, e.hasLevel, e.msg != nil, e.time != nil:
		return false
	}
	return e.sourceType != nil || e.date == nil && (e.pod != nil || IsStream(jsonscan.Bare(e.stream)))
}

// openVector writes the line of an event. A transform may have merged the line's fields in.
func (r *Reader) openVector() {
	e := &r.envelope
	if e.hasLog = bytes.HasPrefix(e.message, []byte(`"`)); e.hasLog {
		e.log = jsonscan.AppendUnescaped(e.log, jsonscan.Bare(e.message))
	}
	at, source, stream := timestamp.FromJSON(e.timestamp), r.envelopeSource(), jsonscan.Bare(e.stream)
	switch {
	case bytes.HasPrefix(e.message, []byte("{")):
		r.out.Write(e.message, source, at)
	case !e.hasLog, (e.hasLevel || e.msg != nil) && IsBareMessage(e.log):
		r.openMerged(source, at, false)
	case IsStream(stream):
		// Only the pieces before the last are marked.
		r.out.WritePiece(record.Piece{Text: e.log, Time: at, Stderr: string(stream) == "stderr", Partial: e.partial}, source)
	default:
		r.out.WriteRaw(e.log, source, at)
	}
}
