package shipper

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzTranscoder checks that any event which is read becomes valid JSON.
func FuzzTranscoder(f *testing.F) {
	f.Add([]byte("\x92\x92\xd7\x00\x68\x19\xb5\x59\x00\x00\x00\x01\x80\x81\xa3log\xa3a\"\n"))
	f.Add([]byte("\x92\xce\x68\x19\xb5\x59\x82\xa1a\x93\xc3\xca\x7f\xc0\x00\x00\xd4\x01\x00\xa3log\xc4\x01b"))
	f.Add([]byte("\x92\x01\x81\xa1a" + strings.Repeat("\x91", 20) + "\xdd\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, body []byte) {
		const depth = 8
		event := transcoder{rest: body}
		if _, _, err := event.readHeader(depth); err == nil && event.value(depth) == nil && !json.Valid(event.json) {
			t.Fatalf("transcoded to invalid JSON: %q", event.json)
		}
	})
}
