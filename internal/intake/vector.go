package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// fromVector reports whether the envelope is an event of Vector's. A program's own line
// may have a message and a timestamp too, so it takes a third sign.
func (e *envelope) fromVector() bool {
	switch {
	case e.timestamp == nil, e.hasLog:
		return false
	case string(e.sourceType) == `"kubernetes_logs"`:
		return true
	case e.message == nil, e.hasLevel, e.msg != nil, e.time != nil:
		return false
	}
	return e.sourceType != nil || e.date == nil && (e.pod != nil || isStream(jsonscan.Bare(e.stream)))
}

// openVector hands on the line of an event, whose fields a transform may have merged in.
func (d *decoder) openVector() {
	e := &d.envelope
	if e.hasLog = bytes.HasPrefix(e.message, []byte(`"`)); e.hasLog {
		e.log = jsonscan.AppendUnescaped(e.log, jsonscan.Bare(e.message))
	}
	at, source, stream := parseDate(e.timestamp), d.envelopeSource(), jsonscan.Bare(e.stream)
	switch {
	case bytes.HasPrefix(e.message, []byte("{")):
		d.emit(e.message, source, at)
	case !e.hasLog, (e.hasLevel || e.msg != nil) && isBareMessage(e.log):
		d.openMerged(source, at, false)
	case isStream(stream):
		// Only the pieces before the last are marked.
		d.join(piece{text: e.log, at: at, stderr: string(stream) == "stderr", partial: e.partial}, source)
	default:
		d.unwrap(e.log, source, at)
	}
}
