package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/loopwatch/loopwatch/internal/intake/record"
)

const (
	gzipMagic   = "\x1f\x8b"
	zstdMagic   = "\x28\xb5\x2f\xfd"
	snappyMagic = "\xff\x06\x00\x00sNaPpY" // the framed format; a block has no magic

	maxZstdWindow = 64 << 20
	// maxSnappyRatio is above the best that the format can do, which is 64 bytes from 3.
	maxSnappyRatio = 32
)

// Decompressor reads a body with its compression undone. Its errors tell three failures apart: the
// body could not be read, it is too large, or it is corrupt.
type Decompressor struct {
	compressed, plain limitedReader
	encoding          string

	buffered *bufio.Reader
	gzip     gzip.Reader
	zstd     *zstd.Decoder
}

var decompressors = sync.Pool{New: func() any { return &Decompressor{buffered: bufio.NewReaderSize(nil, 32<<10)} }}

// Decompress opens a body with the given Content-Encoding. If that is empty, the body's first
// bytes tell it. Neither the body nor the result may exceed limit bytes. The caller must release
// the result.
func Decompress(r io.Reader, encoding string, limit int64) (*Decompressor, error) {
	encoding = strings.ToLower(strings.TrimSpace(encoding))
	// Vector calls zlib "deflate", and the Collector uses either name. What it holds
	// may be a compressed file, which is recognised by its first bytes as usual.
	if first, _, _ := strings.Cut(encoding, ","); first == "deflate" || first == "zlib" {
		r, encoding = &zlibReader{compressed: limitedReader{r: r, left: limit}}, ""
	}
	u := decompressors.Get().(*Decompressor)
	u.compressed = limitedReader{r: r, left: limit}
	u.buffered.Reset(&u.compressed)
	u.encoding = encoding
	plain, err := u.open(limit)
	if err != nil {
		err = u.classify(err)
		u.Release()
		return nil, err
	}
	u.plain = limitedReader{r: plain, left: limit}
	return u, nil
}

func (u *Decompressor) open(limit int64) (io.Reader, error) {
	head, _ := u.buffered.Peek(len(snappyMagic)) // u.compressed keeps the error.
	if len(head) == 0 {
		return u.buffered, nil
	}
	if u.encoding == "" || u.encoding == "identity" {
		u.encoding = encodingOf(head)
	}
	switch u.encoding {
	case "":
		return u.buffered, nil
	case "gzip", "x-gzip":
		return &u.gzip, u.gzip.Reset(u.buffered)
	case "zstd":
		return u.openZstd()
	case "snappy":
		if string(head) == snappyMagic {
			return snappy.NewReader(u.buffered), nil
		}
		return readSnappyBlock(u.buffered, limit)
	}
	return nil, &record.DecodeError{Cause: fmt.Sprintf("unknown Content-Encoding %.40q: use gzip, zstd or snappy", u.encoding)}
}

func encodingOf(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		return "gzip"
	case bytes.HasPrefix(head, []byte(zstdMagic)):
		return "zstd"
	case bytes.HasPrefix(head, []byte(snappyMagic)):
		return "snappy"
	}
	return ""
}

func (u *Decompressor) openZstd() (_ io.Reader, err error) {
	if u.zstd == nil {
		// With a concurrency of one it starts no goroutine, so the pool may drop it.
		u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
	}
	return u.zstd, u.zstd.Reset(u.buffered)
}

// readSnappyBlock decodes the whole body at once, as the block format cannot be streamed.
func readSnappyBlock(r io.Reader, limit int64) (io.Reader, error) {
	block, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	size, err := snappy.DecodedLen(block)
	if err != nil || size > maxSnappyRatio*len(block) {
		return nil, snappy.ErrCorrupt
	}
	if int64(size) > limit {
		return nil, record.ErrBodyTooLarge
	}
	plain, err := snappy.Decode(nil, block)
	return bytes.NewReader(plain), err
}

func (u *Decompressor) Read(p []byte) (int, error) {
	n, err := u.plain.Read(p)
	if err != nil && (!errors.Is(err, io.EOF) || u.compressed.failed()) {
		err = u.classify(err)
	}
	return n, err
}

// classify turns a decoder's error into one of the three failures.
func (u *Decompressor) classify(err error) error {
	var undecodable *record.DecodeError
	switch {
	case errors.Is(err, record.ErrBodyTooLarge), errors.Is(u.compressed.err, record.ErrBodyTooLarge):
		return record.ErrBodyTooLarge
	case u.compressed.failed():
		return fmt.Errorf("reading the input: %w", u.compressed.err)
	case errors.As(err, &undecodable):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &record.DecodeError{Cause: "truncated " + u.encoding + " data"}
	}
	return &record.DecodeError{Cause: "corrupt " + u.encoding + " data", Err: err}
}

// Release returns the Decompressor to its pool. It must not be used afterwards.
func (u *Decompressor) Release() {
	u.compressed, u.plain = limitedReader{}, limitedReader{}
	decompressors.Put(u)
}

// zlibReader inflates a stream, and reports corrupt data as a [*DecodeError].
type zlibReader struct {
	compressed limitedReader
	plain      io.Reader
}

func (z *zlibReader) Read(p []byte) (n int, err error) {
	if z.plain == nil {
		z.plain, err = zlib.NewReader(&z.compressed)
	}
	if err == nil {
		n, err = z.plain.Read(p)
	}
	if err != nil && !errors.Is(err, io.EOF) && !z.compressed.failed() {
		err = &record.DecodeError{Cause: "corrupt zlib data", Err: err}
	}
	return n, err
}

// limitedReader fails once it has read too much, and remembers the error that ended it.
type limitedReader struct {
	r    io.Reader
	left int64
	err  error
}

func (m *limitedReader) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		n, m.err = m.r.Read(p)
		if m.left -= int64(n); m.left < 0 {
			n, m.err = 0, record.ErrBodyTooLarge
		}
	}
	return n, m.err
}

func (m *limitedReader) failed() bool { return m.err != nil && !errors.Is(m.err, io.EOF) }
