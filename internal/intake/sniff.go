package intake

import (
	"bytes"
	"io"
	"math"
)

// sampleSize is how much of an input's start tells its format.
const sampleSize = 512

// IsBinary reports whether r, once unpacked, is neither text nor a shipper's format.
// What cannot be read or unpacked is not, so that reading it tells the cause.
func IsBinary(r io.Reader) bool {
	unpacked, err := unpack(r, "", math.MaxInt64)
	if err != nil {
		return false
	}
	defer unpacked.release()
	head, _ := io.ReadAll(io.LimitReader(unpacked, sampleSize))
	if _, ok := utf16Order(head); ok || isMsgpack(head) {
		return false
	}
	return isBinary(head) && !bytes.Contains(head, []byte(eventMarker))
}
