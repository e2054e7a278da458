package intake

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	byteOrderMark = "\ufeff"

	kilnPod   = "kiln-operator-6b8f7d9c54-q7wzp"
	kilnBlock = `{"pod_name":"` + kilnPod + `","namespace_name":"pottery","labels":{"app":"kiln"},"container_name":"manager","container_image":"example.org/kiln:2.1"}`
	stamp     = "2025-05-06T07:08:09.123456789Z"
	second    = model.Time(1746515289 * time.Second)
	stampTime = second + 123456789
)

// collector keeps a copy of all that it is given.
type collector struct {
	records []Record
	skipped [2]int
}

func (c *collector) Record(r *Record) {
	kept := *r
	kept.Text = bytes.Clone(r.Text)
	c.records = append(c.records, kept)
}

func (c *collector) Skip(f Fault) { c.skipped[f]++ }

func (c *collector) texts() (texts []string) {
	for _, r := range c.records {
		texts = append(texts, string(r.Text))
	}
	return texts
}

func headers(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

func post(t *testing.T, body string, limits Limits, header ...string) *collector {
	t.Helper()
	var got collector
	if err := ReadRequest(strings.NewReader(body), headers(header...), limits, &got); err != nil {
		t.Fatal(err)
	}
	return &got
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func shipped(line string) string {
	return fmt.Sprintf(`{"date":1746515289.123456,"time":%q,"stream":"stderr","_p":"F","log":%s,"kubernetes":%s}`, stamp, quoted(line), kilnBlock)
}

// event is a msgpack event with the kiln pod's block and these string members.
func event(seconds uint32, pairs ...string) string {
	b := binary.BigEndian.AppendUint32([]byte("\x92\x92\xd7\x00"), seconds)
	b = append(binary.BigEndian.AppendUint32(b, 123456789), "\xdf\x00\x00\x00\x00"...)
	b = msgp.AppendMapHeader(b, uint32(len(pairs)/2+1))
	for _, text := range append(pairs, "kubernetes") {
		b = msgp.AppendString(b, text)
	}
	b = msgp.AppendMapHeader(b, 4)
	for _, text := range []string{"pod_name", kilnPod, "namespace_name", "pottery", "container_name", "manager", "container_image", "example.org/kiln:2.1"} {
		b = msgp.AppendString(b, text)
	}
	return string(b)
}

func packed(line string) string {
	return event(1746515289, "time", stamp, "stream", "stderr", "_p", "F", "log", line)
}

func compress(encoding, body string) string {
	var out bytes.Buffer
	switch encoding {
	case "gzip":
		w := gzip.NewWriter(&out)
		_, _ = w.Write([]byte(body))
		_ = w.Close()
	case "deflate":
		w := zlib.NewWriter(&out)
		_, _ = w.Write([]byte(body))
		_ = w.Close()
	case "zstd":
		w, _ := zstd.NewWriter(&out)
		_, _ = w.Write([]byte(body))
		_ = w.Close()
	case "snappy":
		return string(snappy.Encode(nil, []byte(body)))
	default:
		return body
	}
	return out.String()
}

func each(lines []string, wrap func(string) string, separator string) string {
	wrapped := make([]string, len(lines))
	for i, line := range lines {
		wrapped[i] = wrap(line)
	}
	return strings.Join(wrapped, separator)
}

// formats gives the lines in each of Fluent Bit's formats.
func formats(lines []string) map[string]string {
	return map[string]string{
		"json":        "[" + each(lines, shipped, ",") + "]",
		"json_lines":  each(lines, shipped, "\n") + "\n",
		"json_stream": each(lines, shipped, ""),
		"msgpack":     each(lines, packed, ""),
	}
}

// isCompressed reports whether body begins as gzip, zstd or framed snappy does.
func isCompressed(body []byte) bool {
	return ascii.HasAnyPrefix(body, "\x1f\x8b", "\x28\xb5\x2f\xfd", "\xff\x06\x00\x00sNaPpY")
}
