package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/manifest"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// lookahead is how many bytes are enough to tell what comes next in the input.
const lookahead = 128

// maxTitleLines is how far down the input a table's header may stand.
const maxTitleLines = 8

// textReader reads plain lines and JSON objects in any mix. The objects may stand one
// to a line, back to back, in an array or pretty-printed.
type textReader struct {
	*decoder
	// items counts the lines and objects so far.
	items int
	// afterDamage is set after damage in the middle of a line. An object that is found then may
	// only be part of the bad record.
	afterDamage bool
	// recordStart is how this input's envelopes begin, such as {"date":.
	recordStart []byte
}

func (d *decoder) readText() {
	t := textReader{decoder: d}
	t.in.ExpectText()
	defer t.exports.Flush()
	defer t.lines.Flush()
	defer t.objects.Flush()
	for {
		data := t.in.PeekLine(lookahead)
		if len(data) == 0 || t.in.Err() != nil {
			if t.out.InArray && t.exports.Seen() {
				t.exports.NoteCut()
			}
			return
		}
		t.items++
		if !t.exports.ReadRow(&t.in) && (t.items > maxTitleLines || !t.exports.ReadHeader(&t.in)) {
			t.readItem(t.in.Data())
		}
	}
}

// readItem reads the line, object or array punctuation that data begins with.
func (t *textReader) readItem(data []byte) {
	start := 0
	for start < min(len(data)-1, lookahead/2) && data[start] <= ' ' && data[start] != '\n' {
		start++
	}
	expectsRecords := t.strict || t.out.InArray
	switch first := data[start]; {
	case t.objects.InDocument() && data[0] != '{', first != '{' && first != '\n' && manifest.OpensDocument(data[start:]):
		t.out.InArray = false
		t.readLine(0)
	case first == '{' && (!t.lines.InPrettyJSON() || start == 0 && opensObject(data)):
		t.objects.Flush()
		t.in.Advance(start)
		t.readObject()
	case first == '\n', expectsRecords && (first == ',' || first <= ' '):
		t.in.Advance(start + 1)
	case first == '[' && t.opensArray(start) && t.readConditions(start):
	case first == ']' && expectsRecords, first == '[' && t.opensArray(start):
		t.out.InArray = first == '['
		t.in.Advance(start + 1)
	case expectsRecords && !t.isLogLine(t.in.Data()):
		t.out.Skip(Malformed)
		t.resync(0)
	default:
		t.out.InArray = false
		t.readLine(0)
	}
}

// opensArray tells an array of records from a log line that begins with a bracket.
func (t *textReader) opensArray(start int) bool {
	data := t.in.Data()
	if next := jsonscan.SkipSpace(data, start+1); next == len(data) || data[next] == '{' {
		data = t.in.Peek(lookahead)
	}
	rest := data[jsonscan.SkipSpace(data, start+1):]
	return opensObject(rest) || bytes.HasPrefix(rest, []byte("]")) && (t.strict || t.out.Count() == 0)
}

func opensObject(data []byte) bool {
	if len(data) == 0 || data[0] != '{' {
		return false
	}
	data = data[:min(len(data), lookahead)]
	key := jsonscan.SkipSpace(data, 1)
	return key < len(data) && data[key] == '"'
}

// isLogLine tells a log line from damage, in an input where records were expected. A log line is a
// stack frame, or has a time of day before any quote.
func (t *textReader) isLogLine(data []byte) bool {
	head, _, _ := bytes.Cut(data[:min(len(data), lookahead)], []byte("\n"))
	for i := 0; i+5 < len(head) && head[i] != '"'; i++ {
		if head[i+1] == ':' && head[i+4] == ':' && ascii.IsDigit(head[i]) && ascii.AllDigits(head[i+2:i+4]) && ascii.IsDigit(head[i+5]) {
			return true
		}
	}
	return t.out.AnyReadable() && record.IsFrame(bytes.TrimSpace(head))
}

// readLine reads up to the first line end after the offset from.
func (t *textReader) readLine(from int) {
	for {
		data := t.in.Data()
		end := bytes.IndexByte(data[from:], '\n')
		if end >= 0 {
			end += from
		} else if from, end = len(data), len(data); t.in.Grow(t.out.Limits.Record) {
			continue
		} else if t.in.Err() != nil {
			return
		}
		if end > t.out.Limits.Record {
			t.out.SkipLarge(t.in.Data()[:end])
			t.dropLine()
			return
		}
		data = t.in.Data()
		t.lines.ReadLine(data[:end])
		t.in.Advance(min(end+1, len(data)))
		return
	}
}

func (t *textReader) dropLine() {
	for data := t.in.Peek(1); len(data) > 0; data = t.in.Peek(1) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			t.in.Advance(end + 1)
			return
		}
		t.in.Advance(len(data))
	}
}

func (t *textReader) readObject() {
	if t.readBareLine() {
		return
	}
	end, result := t.scanObject()
	if t.in.Err() != nil {
		return
	}
	if t.envelopes.SawWatchedKey() && t.exports.Read(&t.in, end, result) {
		t.strict, t.afterDamage = t.strict || t.out.Count() == 0, false
		return
	}
	if result == jsonscan.Short && t.exports.Seen() {
		t.exports.NoteCut()
	}
	isEnvelope := t.envelopes.IsEnvelope()
	if isEnvelope && t.recordStart == nil {
		t.strict = t.strict || t.out.Count() == 0
		data := t.in.Data()
		t.recordStart = bytes.Clone(data[:min(bytes.IndexByte(data, ':')+1, lookahead)])
	}
	switch {
	case !isEnvelope && t.readManifest(end, result):
	case result != jsonscan.Complete:
		t.recoverFrom(end, result, isEnvelope)
	case isEnvelope:
		t.afterDamage = false
		t.envelopes.Open()
		t.in.Advance(end)
	case t.afterDamage:
		t.resync(end)
	default:
		t.readBareObject(end)
	}
}

// readBareLine reads a line that is plainly a program's own without scanning it, and reports
// whether the window begins with one.
func (t *textReader) readBareLine() bool {
	if t.strict || t.out.InArray || t.afterDamage || t.recordStart != nil {
		return false
	}
	data := t.in.Data()
	end := t.envelopes.BareLineEnd(data)
	if end < 0 || manifest.OpensJSON(data) {
		return false
	}
	t.lines.ReadLine(data[:end])
	t.in.Advance(end + 1)
	return true
}

// scanObject scans the object at the start of the window, reading more as it needs to.
func (t *textReader) scanObject() (end int, result jsonscan.Result) {
	limit := shipper.SizeLimit(t.in.Data(), t.out.Limits.Record)
	for {
		data := t.in.Data()
		end, result = t.envelopes.Scan(data[:min(len(data), limit)])
		if result == jsonscan.Short && len(data) > limit {
			return end, jsonscan.OverLimit
		}
		if result != jsonscan.Short || !t.in.Grow(limit) {
			return end, result
		}
	}
}

// readBareObject reads an object that is not an envelope, and so is a log line itself.
func (t *textReader) readBareObject(end int) {
	data := t.in.Peek(end + 1)
	if t.out.InArray || end == len(data) || data[end] == '{' || t.strict && data[end] > ' ' {
		t.lines.ReadBare(t.out.Tidy(data[:end]), t.out.Origin, 0)
		t.in.Advance(end)
		return
	}
	t.readLine(end)
}

// recoverFrom deals with an object whose scan failed at end, and moves past it.
func (t *textReader) recoverFrom(end int, result jsonscan.Result, isEnvelope bool) {
	rescan := t.in.MayRescan(end, t.out.Limits.Record)
	switch {
	case t.afterDamage:
	case result == jsonscan.OverLimit && !isEnvelope:
		t.out.SkipLarge(t.in.Data())
	case result == jsonscan.OverLimit:
		t.out.Skip(TooLarge)
	case t.strict || t.out.InArray || isEnvelope || !rescan:
		t.out.Skip(Malformed)
	default:
		t.readLine(0) // The parser may still make sense of a line that is cut off.
		return
	}
	if rescan && result != jsonscan.OverLimit {
		end = 1
	}
	t.resync(end)
}

// resync drops n bytes, and then skips to the next place where a record may start. That is a line
// which is not the inside of a pretty-printed object, an object which is not a member's value, or
// an object which begins as this input's envelopes do.
func (t *textReader) resync(n int) {
	t.in.Advance(n)
	t.afterDamage = true
	for previous := byte(0); ; t.in.Advance(1) {
		data := t.in.Peek(lookahead)
		switch {
		case len(data) == 0, opensObject(data) && (previous != ':' || t.recordStart != nil && bytes.HasPrefix(data, t.recordStart)):
			return
		case data[0] == '\n' && len(data) > 1 && bytes.IndexByte([]byte(" \t\r\n\"}"), data[1]) < 0:
			t.afterDamage = false
			return
		case data[0] > ' ':
			previous = data[0]
		}
	}
}
