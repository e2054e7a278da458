package shipper

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
)

// transcript is a sink that writes down all that it is given.
type transcript []string

func (s *transcript) Skip(fault record.Fault) { *s = append(*s, fmt.Sprint("skipped ", fault)) }
func (s *transcript) Record(r *record.Record) {
	*s = append(*s, fmt.Sprintf("%q %+v %d %d %d %t %t", r.Text, *r.Source, r.Time, r.Number, r.Rank, r.Frame, r.Audit))
}

// unpackAll reads msgpack records up to the first error. Every other one has no event time.
func unpackAll(records []byte, unpack func(*envelope, *transcoder, int, *caches) error) (got transcript) {
	const depth = 4
	var out record.Writer
	var r Reader
	out.Reset(&got, record.DefaultLimits(), source.FromTag(""), true)
	r.Reset(&out)
	for i, t := 0, (transcoder{rest: records}); len(t.rest) > 0; i++ {
		t.json = t.json[:0]
		if err := unpack(&r.envelope, &t, depth, &r.caches); err != nil {
			got = append(got, fmt.Sprintf("%v, with %d bytes left", err, len(t.rest)))
			break
		}
		r.OpenAt(model.Time(i%2) * 1746515289e9)
	}
	out.Flush()
	return got
}

func checkUnpack(t *testing.T, records []byte) {
	t.Helper()
	if got, want := unpackAll(records, (*envelope).unpack), unpackAll(records, (*envelope).convert); !slices.Equal(got, want) {
		t.Fatalf("%q\ngives %q\n want %q", records, got, want)
	}
}

// randomRecords writes maps of the keys and values that mean something in an envelope. Some come
// twice, to reach the cache of pods.
func randomRecords(random *rand.Rand) (b []byte) {
	for range 1 + random.IntN(4) {
		b = append(b, slices.Repeat(appendRandomMap(nil, random, 0), 1+random.IntN(3))...)
	}
	return b
}

func appendRandomMap(b []byte, random *rand.Rand, level int) []byte {
	keys := []string{
		"log", "log", "kubernetes", "kubernetes", "time", "stream", "_p", "logtag", "msg", "message", "level", "date", "ts", "timestamp",
		"source_type", "_partial", "tag", "loopwatch", "number", "rank", "frame", "a\"b", "",
	}
	if level > 0 {
		keys = []string{"pod_name", "pod_name", "namespace_name", "labels", "name", "msg"}
	}
	texts := []string{
		"", "Firing", "a \"b\"\\\x00\xff\n", `{"msg":"Firing"}`, "stderr", "P", "F", "2025-05-06T07:08:09.5Z", "2025-05-06T07:08:09Z stdout F a",
		"kubernetes_logs", "kube.var.log.containers.a_b_c.log",
	}
	count := random.IntN(max(8-3*level, 2))
	b = msgp.AppendMapHeader(b, uint32(count))
	for range count {
		key, text := keys[random.IntN(len(keys))], texts[random.IntN(len(texts))]
		b = msgp.AppendString(b, key)
		switch kind := random.IntN(12); {
		case kind == 0, kind > 3 && (key == "kubernetes" || key == "loopwatch" || key == "labels"):
			b = appendRandomMap(b, random, level+1)
		case kind == 1:
			b = msgp.AppendBytes(b, []byte(text))
		case kind == 2:
			b = msgp.AppendFloat64(b, 1746515289.25)
		case kind == 3:
			b = append(b, []string{"\xc0", "\xc3", "\x07", "\x91\x91\x91\x01"}[random.IntN(4)]...)
		default:
			b = msgp.AppendString(b, text)
		}
	}
	return b
}

func TestUnpackAgreesWithConversion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		records := randomRecords(random)
		checkUnpack(t, records)
		checkUnpack(t, records[:random.IntN(len(records))])
	}
}

func FuzzUnpack(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		f.Add(randomRecords(random))
	}
	f.Fuzz(checkUnpack)
}
