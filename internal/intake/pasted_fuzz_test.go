package intake

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/loopwatch/loopwatch/internal/intake/shipper"
)

// FuzzText checks that what is read of any text is bounded by its size and the limits.
func FuzzText(f *testing.F) {
	for _, save := range savedForms {
		f.Add(save(cleanLogs["zap console"][:2]))
	}
	f.Add("==== START logs for container m of pod y/k ====\n> {\n> \"a\": [\n> 1\n> ]\n> }\n+ k-0 › m\nk-0 m a==== END logs for k ====\n")
	f.Add(klogHead + "\n\ta\n > b=<\n\tc\n >\n" + klogHead)
	f.Fuzz(func(t *testing.T, body string) {
		const limit = 300
		if isCompressed([]byte(body)) || shipper.IsMsgpack([]byte(body)) || shipper.ContainsMsgpack([]byte(body)) {
			t.Skip("not text")
		}
		var got collector
		_ = ReadFile(iotest.HalfReader(strings.NewReader(body)), "-", Limits{Record: limit, Depth: 8}, &got)
		total := 0
		for _, r := range got.records {
			total += len(r.Text)
			if r.Source == nil || !utf8.ValidString(placeName(r.Source)) || len(r.Text) > 3*limit {
				t.Errorf("got %q from %+v", r.Text, r.Source)
			}
		}
		// Mending bad UTF-16 or an escape may triple a byte.
		if total > 3*len(body) {
			t.Errorf("%d bytes gave %d", len(body), total)
		}
	})
}

// FuzzUTF16 checks that any text reads the same in UTF-16.
func FuzzUTF16(f *testing.F) {
	f.Add("a 🏺\n{\"msg\":\"é\"}", true)
	f.Fuzz(func(t *testing.T, text string, little bool) {
		text = strings.ToValidUTF8(text, "")
		var want, got collector
		_ = ReadFile(strings.NewReader(byteOrderMark+text), "-", Limits{}, &want)
		wide, _ := unicode.UTF16(unicode.Endianness(little), unicode.UseBOM).NewEncoder().String(text)
		_ = ReadFile(strings.NewReader(wide), "-", Limits{}, &got)
		if !strings.ContainsAny(text, "\x00\r") && fmt.Sprintf("%q", want.texts()) != fmt.Sprintf("%q", got.texts()) {
			t.Errorf("got %q, want %q", got.texts(), want.texts())
		}
	})
}

// FuzzDecompress checks that no compressed body gets past the limit.
func FuzzDecompress(f *testing.F) {
	for _, encoding := range []string{"gzip", "zstd", "snappy"} {
		f.Add(compress(encoding, strings.Repeat("hot\n", 2000)), encoding)
	}
	f.Fuzz(func(t *testing.T, body, encoding string) {
		const limit = 4000
		var got collector
		_ = ReadRequest(strings.NewReader(body), headers("Content-Encoding", encoding), Limits{Body: limit}, &got)
		if len(got.records) > limit/2+1 {
			t.Errorf("got %d records", len(got.records))
		}
	})
}

func BenchmarkSavedLines(b *testing.B) {
	const fields = ` {"controller": "kiln", "controllerGroup": "pottery.example.org", "namespace": "yard", "name": "k-1", "reconcileID": "0123456789abcdef"}`
	const console = "2025-05-06T07:08:09Z\tINFO\tHeating\t" + fields + "\n"
	for name, line := range map[string]string{
		"console": console,
		"klog":    "I0506 07:08:09.123456       1 oven.go:12] Heating" + fields + "\n",
		"CRI":     stamp + " stderr F " + console,
		"kubectl": "[pod/" + kilnPod + "/manager] " + stamp + " " + console,
		"stern":   kilnPod + " manager " + console,
	} {
		b.Run(name, func(b *testing.B) { benchmarkBody(b, strings.Repeat(line, 3000), "") })
	}
}

// BenchmarkSavedDamage shows that the cost is linear: the rate holds as the body grows.
func BenchmarkSavedDamage(b *testing.B) {
	for name, unit := range map[string]string{
		"names": "a-0 ", "name lines": strings.Repeat("a-0 ", 20) + "\n", "quotes": "> ", "colours": "\x1b[1", "returns": "a\r",
		"pretty": "> {\n", "times": stamp + " ", "ends": "==== END logs for ====",
	} {
		for _, kilobytes := range []int{256, 2048} {
			b.Run(fmt.Sprintf("%s/%dKB", name, kilobytes), func(b *testing.B) {
				benchmarkBody(b, strings.Repeat(unit, kilobytes<<10/len(unit)), "")
			})
		}
	}
}
