package intake

import (
	"fmt"
	"strings"
	"testing"
)

type discard struct{}

func (discard) Record(*Record) {}
func (discard) Skip(Fault)     {}

func benchmarkBody(b *testing.B, body, encoding string) {
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	body, header := compress(encoding, body), headers("Content-Encoding", encoding)
	for b.Loop() {
		_ = ReadRequest(strings.NewReader(body), header, Limits{}, discard{})
	}
}

func BenchmarkReadRequest(b *testing.B) {
	lines := make([]string, 3000)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"level":"info","ts":"2025-05-06T07:08:09Z","msg":"Heating","controller":"kiln","controllerGroup":"pottery.example.org",`+
			`"controllerKind":"Kiln","Kiln":{"name":"k-%d","namespace":"yard"},"namespace":"yard","name":"k-%[1]d","reconcileID":"%036[1]d"}`, i)
	}
	bodies := formats(lines)
	bodies["plain"] = strings.Join(lines, "\n")
	bodies["merged"] = each(lines, func(line string) string {
		return `{"date":1746515289.123456,"time":"` + stamp + `",` + line[1:len(line)-1] + `,"kubernetes":` + kilnBlock + `}`
	}, "\n")
	for _, format := range []string{"json_lines", "json", "merged", "msgpack", "plain"} {
		b.Run(format, func(b *testing.B) { benchmarkBody(b, bodies[format], "") })
	}
	b.Run("json_lines/small", func(b *testing.B) { benchmarkBody(b, formats(lines[:240])["json_lines"], "") })
	for _, encoding := range []string{"gzip", "zstd", "snappy"} {
		b.Run("json_lines+"+encoding, func(b *testing.B) { benchmarkBody(b, bodies["json_lines"], encoding) })
	}
}

// BenchmarkDamage shows that the cost is linear: the rate holds as the body grows.
func BenchmarkDamage(b *testing.B) {
	for name, unit := range map[string]string{
		"nested": `[{"a":`, "open lines": "{\"a\":[\n", "braces": "{", "quotes": `{"log":"{"`, "blank": " ", "msgpack": "\x92\x92\xd7\x00aaaaaaaa\x80\xdb\x7f\xff\xff\xff",
	} {
		for _, megabytes := range []int{4, 16} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				benchmarkBody(b, strings.Repeat(unit, megabytes<<20/len(unit)), "")
			})
		}
	}
}
