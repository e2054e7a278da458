package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// lookahead is enough of an item's start to tell what it is.
const lookahead = 128

// textReader reads plain lines and JSON objects in any mix. The objects may stand one
// to a line, back to back, in an array or pretty-printed.
type textReader struct {
	*decoder
	inArray bool
	// lost is set after damage in mid-line, where an object may be part of the bad record.
	lost bool
	// opening is how the shipper starts its records, such as {"date":.
	opening []byte
}

func (d *decoder) readText() {
	t := textReader{decoder: d}
	t.in.expectText()
	defer t.flushPretty()
	defer t.flushDocument()
	for {
		data := t.in.peekLine(lookahead)
		if len(data) == 0 || t.in.failure() != nil {
			return
		}
		t.readItem(data)
	}
}

func (t *textReader) readItem(data []byte) {
	start := 0
	for start < min(len(data)-1, lookahead/2) && data[start] <= ' ' && data[start] != '\n' {
		start++
	}
	expectsRecords := t.strict || t.inArray
	switch first := data[start]; {
	case t.saved.document.open() && data[0] != '{', first != '{' && formOpenedBy(data[start:]) != noDocument:
		t.inArray = false
		t.readLine(0)
	case first == '{' && (!t.saved.pretty.open() || start == 0 && opensObject(data)):
		t.flushDocument()
		t.in.advance(start)
		t.readObject()
	case first == '\n', expectsRecords && (first == ',' || first <= ' '):
		t.in.advance(start + 1)
	case first == ']' && expectsRecords, first == '[' && t.opensArray(start):
		t.inArray = first == '['
		t.in.advance(start + 1)
	case expectsRecords && !t.isLogLine(t.in.data()):
		t.skip(Malformed)
		t.resync(0)
	default:
		t.inArray = false
		t.readLine(0)
	}
}

func (t *textReader) opensArray(start int) bool {
	data := t.in.data()
	if next := jsonscan.SkipSpace(data, start+1); next == len(data) || data[next] == '{' {
		data = t.in.peek(lookahead)
	}
	rest := data[jsonscan.SkipSpace(data, start+1):]
	return opensObject(rest) || bytes.HasPrefix(rest, []byte("]")) && (t.strict || t.number == 0)
}

func opensObject(data []byte) bool {
	if len(data) == 0 || data[0] != '{' {
		return false
	}
	data = data[:min(len(data), lookahead)]
	key := jsonscan.SkipSpace(data, 1)
	return key < len(data) && data[key] == '"'
}

// isLogLine tells a log line from damage where records were expected: it is a frame,
// or has a time of day ahead of any quote.
func (t *textReader) isLogLine(data []byte) bool {
	head, _, _ := bytes.Cut(data[:min(len(data), lookahead)], []byte("\n"))
	for i := 0; i+5 < len(head) && head[i] != '"'; i++ {
		if head[i+1] == ':' && head[i+4] == ':' && ascii.IsDigit(head[i]) && ascii.AllDigits(head[i+2:i+4]) && ascii.IsDigit(head[i+5]) {
			return true
		}
	}
	return t.readable > 0 && isFrame(bytes.TrimSpace(head))
}

// readLine reads up to the first line end after the offset from.
func (t *textReader) readLine(from int) {
	for {
		data := t.in.data()
		end := bytes.IndexByte(data[from:], '\n')
		if end >= 0 {
			end += from
		} else if from, end = len(data), len(data); t.in.grow(t.limits.Record) {
			continue
		} else if t.in.failure() != nil {
			return
		}
		if end > t.limits.Record {
			t.skip(TooLarge)
			t.dropLine()
			return
		}
		data = t.in.data()
		t.readSaved(data[:end])
		t.in.advance(min(end+1, len(data)))
		return
	}
}

func (t *textReader) dropLine() {
	for data := t.in.peek(1); len(data) > 0; data = t.in.peek(1) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			t.in.advance(end + 1)
			return
		}
		t.in.advance(len(data))
	}
}

func (t *textReader) readObject() {
	end, result := t.scanObject()
	if t.in.failure() != nil {
		return
	}
	shipped := t.envelope.shipped()
	if shipped && t.opening == nil {
		t.strict = t.strict || t.number == 0
		data := t.in.data()
		t.opening = bytes.Clone(data[:min(bytes.IndexByte(data, ':')+1, lookahead)])
	}
	switch {
	case !shipped && t.readManifest(end, result):
	case result != jsonscan.Complete:
		t.recoverFrom(end, result, shipped)
	case shipped:
		t.lost = false
		t.openShipped()
		t.in.advance(end)
	case t.lost:
		t.resync(end)
	default:
		t.readBareObject(end)
	}
}

// scanObject scans the object at the start of the window, reading more as it needs to.
func (t *textReader) scanObject() (end int, result jsonscan.Result) {
	limit := t.limits.Record
	if bytes.HasPrefix(t.in.data(), []byte(forwardedPrefix)) {
		limit = forwardedSize(limit)
	}
	for {
		data := t.in.data()
		end, result = t.envelope.scan(data[:min(len(data), limit)], t.limits.Depth, &t.envelopeMemory)
		if result == jsonscan.Short && len(data) > limit {
			return end, jsonscan.OverLimit
		}
		if result != jsonscan.Short || !t.in.grow(limit) {
			return end, result
		}
	}
}

// readBareObject reads an object that is no envelope, and so is a log line itself.
func (t *textReader) readBareObject(end int) {
	data := t.in.peek(end + 1)
	if t.inArray || end == len(data) || data[end] == '{' || t.strict && data[end] > ' ' {
		t.readBare(t.tidy(data[:end]), t.origin, 0)
		t.in.advance(end)
		return
	}
	t.readLine(end)
}

// recoverFrom moves on from an object whose scan stopped at end.
func (t *textReader) recoverFrom(end int, result jsonscan.Result, shipped bool) {
	rescan := t.in.mayRescan(end, t.limits.Record)
	switch {
	case t.lost:
	case result == jsonscan.OverLimit:
		t.skip(TooLarge)
	case t.strict || t.inArray || shipped || !rescan:
		t.skip(Malformed)
	default:
		t.readLine(0) // The parser may still make sense of a line that is cut off.
		return
	}
	if rescan && result != jsonscan.OverLimit {
		end = 1
	}
	t.resync(end)
}

// resync drops n bytes, and then all up to the next place where a record may start:
// a line that continues no pretty-printed object, an object that is no member's value,
// or one that opens as the records do.
func (t *textReader) resync(n int) {
	t.in.advance(n)
	t.lost = true
	for previous := byte(0); ; t.in.advance(1) {
		data := t.in.peek(lookahead)
		switch {
		case len(data) == 0, opensObject(data) && (previous != ':' || t.opening != nil && bytes.HasPrefix(data, t.opening)):
			return
		case data[0] == '\n' && len(data) > 1 && bytes.IndexByte([]byte(" \t\r\n\"}"), data[1]) < 0:
			t.lost = false
			return
		case data[0] > ' ':
			previous = data[0]
		}
	}
}
