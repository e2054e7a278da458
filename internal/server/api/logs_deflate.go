package api

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/loopwatch/loopwatch/internal/intake"
)

// inflating undoes zlib ahead of read. Vector calls it deflate, and the Collector either.
func inflating(read bodyReader) bodyReader {
	return func(body io.Reader, header http.Header, limits intake.Limits, sink intake.Sink) error {
		if name := header.Get("Content-Encoding"); !strings.EqualFold(name, "deflate") && !strings.EqualFold(name, "zlib") {
			return read(body, header, limits, sink)
		}
		plain, err := zlib.NewReader(body)
		if err != nil {
			return corruptZlib(err)
		}
		header = header.Clone()
		header.Del("Content-Encoding")
		return read(zlibBody{plain}, header, limits, sink)
	}
}

// zlibBody blames a failure on the data. The body has arrived whole by now.
type zlibBody struct{ plain io.Reader }

func (z zlibBody) Read(p []byte) (int, error) {
	n, err := z.plain.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = corruptZlib(err)
	}
	return n, err
}

func corruptZlib(err error) error { return &intake.DecodeError{Cause: "corrupt zlib data", Err: err} }
