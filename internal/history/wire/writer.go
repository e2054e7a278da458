// Package wire is the compact form in which observations are stored.
//
// A blob is its version and then an S2 block, read in the order that it was written. Signatures,
// sources and long strings are written in full where they first occur and numbered from there
// on. Blobs outlive releases: see [Version] before changing the layout.
package wire

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Writer builds one blob after another. The zero Writer is ready for [Writer.Begin].
type Writer struct {
	buf, packed []byte
	signatures  map[*model.LineSignature]uint64
	sources     map[*model.Source]uint64
	texts       map[string]uint64
}

// Begin starts a blob.
func (w *Writer) Begin() {
	if w.signatures == nil {
		w.signatures, w.sources, w.texts = map[*model.LineSignature]uint64{}, map[*model.Source]uint64{}, map[string]uint64{}
	}
	clear(w.signatures)
	clear(w.sources)
	clear(w.texts)
	w.buf = w.buf[:0]
}

// Blob returns what was written since Begin. Packing costs less than Postgres would
// spend on the bytes that it saves.
func (w *Writer) Blob() []byte {
	w.packed = s2.Encode(w.packed[:cap(w.packed)], w.buf) //nolint:staticcheck // A frozen format suits stored data, and intake links it already.
	return append(append(make([]byte, 0, 1+len(w.packed)), byte(Current)), w.packed...)
}

// Count writes a length or another number that is not negative.
func (w *Writer) Count(n int) { w.uint(uint64(n)) }

func (w *Writer) uint(n uint64) { w.buf = binary.AppendUvarint(w.buf, n) }

// Int writes a number, in fewer bytes the nearer it is to zero.
func (w *Writer) Int(n int64) { w.buf = binary.AppendVarint(w.buf, n) }

// Hash writes a number that has no small values.
func (w *Writer) Hash(n uint64) { w.buf = binary.LittleEndian.AppendUint64(w.buf, n) }

// ID writes an id.
func (w *Writer) ID(id model.ID) { w.Hash(uint64(id)) }

// Time writes a time.
func (w *Writer) Time(t model.Time) { w.Hash(uint64(t)) }

// Bool writes a flag.
func (w *Writer) Bool(set bool) {
	if set {
		w.uint(1)
	} else {
		w.uint(0)
	}
}

// Bytes writes a run of bytes.
func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	w.buf = append(w.buf, b...)
}

// String writes a string.
func (w *Writer) String(s string) {
	w.Count(len(s))
	w.buf = append(w.buf, s...)
}

// text writes a string that is likely to recur in the blob.
func (w *Writer) text(s string) {
	if refer(w, w.texts, s) {
		w.String(s)
	}
}

// refer writes a value's number, and reports whether it is new and must now be written in full.
func refer[T comparable](w *Writer, numbers map[T]uint64, value T) (isNew bool) {
	number, found := numbers[value]
	if !found {
		number = uint64(len(numbers))
		numbers[value] = number
	}
	w.uint(number)
	return !found
}

// sized writes what write adds behind its length, so that a reader can look it up whole.
func (w *Writer) sized(write func()) {
	at := len(w.buf)
	w.buf = append(w.buf, 0, 0, 0, 0)
	write()
	binary.LittleEndian.PutUint32(w.buf[at:], uint32(len(w.buf)-at-4))
}
