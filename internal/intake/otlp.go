package intake

import (
	"io"
	"net/http"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
)

// IsOTLPJSON reports whether an OTLP request says that it is JSON. All others are protobuf.
func IsOTLPJSON(header http.Header) bool {
	return strings.Contains(strings.ToLower(header.Get("Content-Type")), "json")
}

// ReadOTLP is [ReadRequest] for the body of an OTLP/HTTP logs export.
func ReadOTLP(body io.Reader, header http.Header, limits Limits, sink Sink) error {
	limits = limits.WithDefaults()
	plain, err := stream.Decompress(body, strings.Join(header.Values("Content-Encoding"), ","), limits.Body)
	if err != nil {
		return err
	}
	defer plain.Release()
	request, err := io.ReadAll(plain)
	if err != nil {
		return err
	}

	d := newDecoder(limits, sink, source.FromTag(header.Get("X-Fluent-Tag")), false)
	defer d.release()
	if err := d.otlp.Read(request, IsOTLPJSON(header)); err != nil {
		return err
	}
	d.out.Flush()
	return nil
}
