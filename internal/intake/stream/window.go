// Package stream prepares an input for reading: it decompresses it, converts it to UTF-8 and
// buffers it.
package stream

import (
	"bytes"
	"errors"
	"io"
)

const windowSize = 256 << 10

// Window buffers a stream, so that a reader can look ahead as far as it needs to. A slice that it
// returns is valid until the next Peek, PeekLine or Grow.
type Window struct {
	r        io.Reader
	buf      []byte
	pos, end int
	err      error
	ends     lineEnds
	// consumed counts the bytes advanced over, and rescanned those of failed scans.
	consumed, rescanned int64
}

// Reset starts on another stream, and keeps the buffer.
func (w *Window) Reset(r io.Reader) { *w = Window{r: r, buf: w.buf} }

// BufferSize is the size of the buffer that Reset keeps.
func (w *Window) BufferSize() int { return cap(w.buf) }

// Data returns the unread bytes that are in the buffer.
func (w *Window) Data() []byte { return w.buf[w.pos:w.end] }

// Advance marks n bytes as read.
func (w *Window) Advance(n int) {
	w.pos += n
	w.consumed += int64(n)
}

// Peek returns the unread bytes. There are at least n, unless the stream ends first.
func (w *Window) Peek(n int) []byte {
	if w.end-w.pos < n && w.err == nil {
		w.fill(n)
	}
	return w.Data()
}

// PeekLine is Peek, but it returns as soon as it has a whole line, because a live stream may send
// no more for a long time.
func (w *Window) PeekLine(n int) []byte {
	for seen := 0; w.end-w.pos < n && w.err == nil && bytes.IndexByte(w.Data()[seen:], '\n') < 0; {
		seen = w.end - w.pos
		w.fill(seen + 1)
	}
	return w.Data()
}

// ExpectText says that the stream is text. If its lines end in carriage returns, the window turns
// those into newlines from here on.
func (w *Window) ExpectText() {
	w.ends = endsUnknown
	w.ends.convert(w.Data())
}

// Grow doubles the unread bytes, up to just over limit, and reports whether it added any. Doubling
// keeps the cost linear for callers that then scan again from the start. If the window holds no
// line end yet, it stops at the first.
func (w *Window) Grow(limit int) bool {
	had := w.end - w.pos
	if had > limit {
		return false
	}
	want := min(2*had, limit) + 1
	if bytes.IndexByte(w.Data(), '\n') < 0 {
		return len(w.PeekLine(want)) > had
	}
	return len(w.Peek(want)) > had
}

func (w *Window) fill(n int) {
	if w.pos+n > len(w.buf) || w.pos == w.end {
		unread := w.Data()
		if size := max(n+n/2, windowSize); size > len(w.buf) {
			w.buf = make([]byte, size)
		}
		w.pos, w.end = 0, copy(w.buf, unread)
	}
	for w.end-w.pos < n && w.err == nil {
		var read int
		read, w.err = w.r.Read(w.buf[w.end:])
		w.ends.convert(w.buf[w.end : w.end+read])
		w.end += read
	}
}

// Err returns the error that ended the stream early, if any did.
func (w *Window) Err() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// MayRescan counts n bytes of a failed scan, and reports whether the caller may search them again
// for the next record. The allowance grows with the input, which keeps the cost linear however the
// input is damaged.
func (w *Window) MayRescan(n, recordLimit int) bool {
	w.rescanned += int64(n)
	return w.rescanned <= 2*int64(recordLimit)+8*w.consumed
}
