package shipper

import "bytes"

// maxBareLine bounds the search for a line's end, since some inputs have none.
const maxBareLine = 8 << 10

// envelopeMarks are the keys of which every envelope has one. See [envelope.fromShipper].
var envelopeMarks = []string{"log", "kubernetes", "stream", "timestamp", "date", forwardedKey}

// BareLineEnd returns the position of the newline after the object that data begins with, if that
// line is certainly a program's own: Scan would stay on it, and find no envelope, no watched key and
// no second object. Otherwise it returns -1, and only Scan can tell.
func (r *Reader) BareLineEnd(data []byte) int {
	end := bytes.IndexByte(data[:min(len(data), maxBareLine, r.out.Limits.Record)], '\n')
	if end < 1 || data[end-1] != '}' || end+1 == len(data) {
		return -1
	}
	// The last brace may close an inner object, and the outer one go on in the next line.
	if next := data[end+1]; next <= ' ' || next == ',' || next == '}' || next == ']' {
		return -1
	}
	line := data[:end]
	if r.watch.marksIn(line) || bytes.Contains(line, []byte("}{")) ||
		bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) > r.out.Limits.Depth {
		return -1
	}
	return end
}
