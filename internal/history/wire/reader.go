package wire

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ErrDamaged is the error for a blob that is cut short or makes no sense.
var ErrDamaged = errors.New("stored evidence is damaged")

// maxShared bounds the signatures, and the sources, that a Reader shares between blobs.
const maxShared = 1 << 14

// maxUnpacked keeps a damaged length from taking all memory.
const maxUnpacked = 1 << 30

// Reader reads one blob after another. After an error it returns zeros, so that a caller
// may check [Reader.Err] once at the end. The zero Reader is ready for [Reader.Begin].
type Reader struct {
	version        Version
	unpacked, rest []byte
	err            error
	signatures     []*model.LineSignature
	sources        []*model.Source
	texts          []string
	size           int

	sharedSignatures map[string]*model.LineSignature
	sharedSources    map[string]*model.Source
}

// Begin starts on a blob. Nothing that is read points into it.
func (r *Reader) Begin(blob []byte) {
	if r.sharedSignatures == nil || len(r.sharedSignatures)+len(r.sharedSources) > maxShared {
		r.sharedSignatures, r.sharedSources = map[string]*model.LineSignature{}, map[string]*model.Source{}
	}
	r.rest, r.err, r.signatures, r.sources, r.texts = nil, nil, r.signatures[:0], r.sources[:0], r.texts[:0]
	if len(blob) == 0 {
		r.fail()
		return
	}
	if !r.setVersion(Version(blob[0])) {
		return
	}
	size, err := s2.DecodedLen(blob[1:])
	if err == nil && size <= maxUnpacked {
		r.unpacked, err = s2.Decode(r.unpacked[:cap(r.unpacked)], blob[1:])
	}
	r.size += len(r.unpacked)
	if r.rest = r.unpacked; err != nil || size > maxUnpacked {
		r.fail()
	}
}

// Size is roughly how many bytes of memory all that has been read takes.
func (r *Reader) Size() int { return r.size }

// Err returns the first error since Begin.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail() {
	r.rest = nil
	if r.err == nil {
		r.err = ErrDamaged
	}
}

func (r *Reader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *Reader) uint() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

// Count reads how many things follow, each of which takes at least a byte.
func (r *Reader) Count() int {
	n := r.uint()
	if n > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

// Int reads what [Writer.Int] wrote.
func (r *Reader) Int() int64 {
	zigzag := r.uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Hash reads what [Writer.Hash] wrote.
func (r *Reader) Hash() uint64 {
	if b := r.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// ID reads an id.
func (r *Reader) ID() model.ID { return model.ID(r.Hash()) }

// Time reads a time.
func (r *Reader) Time() model.Time { return model.Time(r.Hash()) }

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.uint() != 0 }

// Bytes reads a run of bytes, which is nil if empty.
func (r *Reader) Bytes() []byte { return append([]byte(nil), r.take(r.Count())...) }

// String reads a string.
func (r *Reader) String() string { return string(r.take(r.Count())) }

func (r *Reader) text() string { return referred(r, &r.texts, r.String) }

// referred reads a value's number, and then the value if it is the next new one.
func referred[T any](r *Reader, known *[]T, read func() T) T {
	number := r.uint()
	if number < uint64(len(*known)) {
		return (*known)[number]
	}
	if number > uint64(len(*known)) {
		r.fail()
	}
	value := read()
	*known = append(*known, value)
	return value
}

// shared reads what [Writer.sized] wrote, decoding it only the first time that it is met.
func shared[T any](r *Reader, known map[string]T, read func(*Reader) T) T {
	var encoded []byte
	if size := r.take(4); size != nil {
		encoded = r.take(int(binary.LittleEndian.Uint32(size)))
	}
	if value, found := known[string(encoded)]; found {
		return value
	}
	inner := Reader{version: r.version, rest: encoded}
	value := read(&inner)
	if inner.err != nil {
		r.fail()
	} else {
		known[string(encoded)] = value
	}
	return value
}
