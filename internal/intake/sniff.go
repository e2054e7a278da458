package intake

import (
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
)

// sampleSize is how much of an input's start tells its format.
const sampleSize = 512

// format is what an input holds, once it is decompressed.
type format uint8

const (
	plainText      format = iota
	encodedText           // UTF-16, or UTF-8 with a byte-order mark
	msgpack               // Fluent Bit's events
	damagedMsgpack        // the same, after some bytes of damage
	otherBinary
)

// sniff tells an input's format from its first bytes.
func sniff(head []byte) format {
	sample := head[:min(len(head), sampleSize)]
	switch {
	case stream.NeedsDecoding(sample):
		return encodedText
	case shipper.IsMsgpack(sample):
		return msgpack
	case !mostlyUnprintable(sample):
		return plainText
	case shipper.ContainsMsgpack(head):
		return damagedMsgpack
	}
	return otherBinary
}

// mostlyUnprintable reports whether over a quarter of sample cannot be text.
// http.DetectContentType does not serve: it calls a log binary for one control byte.
func mostlyUnprintable(sample []byte) bool {
	unprintable := 0
	for _, r := range string(sample) {
		if r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\n\r\x1b", r) {
			unprintable++
		}
	}
	return unprintable*4 > len(sample)
}

// IsBinary reports whether r, once decompressed, is neither text nor a shipper's format.
// It is false for input that cannot be read, so that [ReadFile] gets to report the cause.
func IsBinary(r io.Reader) bool {
	plain, err := stream.Decompress(r, "", math.MaxInt64)
	if err != nil {
		return false
	}
	defer plain.Release()
	head, _ := io.ReadAll(io.LimitReader(plain, sampleSize))
	return sniff(head) == otherBinary
}
