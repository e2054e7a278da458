package intake

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
	firingLine   = `{"level":"info","msg":"Firing","controller":"kiln"}`
	kilnPodsPath = "/var/log/pods/pottery_" + kilnPod + "_0b1c2d3e-0000-4000-8000-00000000abcd/manager/0.log"
)

func anyText(text string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: text}}
}

func anyMap(pairs ...*common.KeyValue) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: pairs}}}
}

func textPairs(texts ...string) (pairs []*common.KeyValue) {
	for pair := range slices.Chunk(texts, 2) {
		pairs = append(pairs, &common.KeyValue{Key: pair[0], Value: anyText(pair[1])})
	}
	return pairs
}

func logRecord(body *common.AnyValue, attributes ...string) *logs.LogRecord {
	return &logs.LogRecord{TimeUnixNano: uint64(stampTime), Body: body, Attributes: textPairs(attributes...)}
}

func kilnResource() []*common.KeyValue {
	return textPairs("k8s.pod.name", kilnPod, "k8s.namespace.name", "pottery", "k8s.container.name", "manager")
}

// exports gives the records by content type, as OTLP's own types encode them.
func exports(t testing.TB, attributes []*common.KeyValue, records ...*logs.LogRecord) map[string][]byte {
	t.Helper()
	export := &logs.LogsData{ResourceLogs: []*logs.ResourceLogs{{
		Resource:  &resource.Resource{Attributes: attributes},
		ScopeLogs: []*logs.ScopeLogs{{Scope: &common.InstrumentationScope{Name: "kiln"}, LogRecords: records}},
	}}}
	wire, wireErr := proto.Marshal(export)
	text, textErr := protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(export)
	if err := errors.Join(wireErr, textErr); err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{protobufType: wire, jsonType: text}
}

func postOTLP(t *testing.T, body []byte, limits Limits, header ...string) *collector {
	t.Helper()
	var got collector
	if err := ReadOTLP(bytes.NewReader(body), headers(header...), limits, &got); err != nil {
		t.Fatal(err)
	}
	return &got
}

// wantKilnLine checks that line, from the kiln pod at the stamp, is all that was read.
func wantKilnLine(t *testing.T, got *collector, line string) {
	t.Helper()
	if !slices.Equal(got.texts(), []string{line}) || got.skipped != [2]int{} {
		t.Fatalf("got %q and skipped %v, want %q", got.texts(), got.skipped, line)
	}
	r := got.records[0]
	if s := r.Source; s.Pod != kilnPod || s.Namespace != "pottery" || s.Container != "manager" || r.Time != stampTime {
		t.Errorf("got it from %+v at %d", s, r.Time)
	}
}

func TestOTLPGivesTheLineInEveryShape(t *testing.T) {
	const klogLine, frame = `I0506 07:08:09.123456 1 kiln.go:12] "Firing"`, "\t/src/kiln/fire.go:31"
	block := &common.KeyValue{Key: "kubernetes", Value: anyMap(textPairs("pod_name", kilnPod, "namespace_name", "pottery", "container_name", "manager")...)}
	fields := []string{"level", "info", "msg", "Firing", "controller", "kiln"}
	for name, test := range map[string]struct {
		resource []*common.KeyValue
		record   *logs.LogRecord
		want     string
	}{
		"string": {kilnResource(), logRecord(anyText(firingLine), "log.iostream", "stderr", "logtag", "P"), firingLine},
		"bytes":  {kilnResource(), logRecord(&common.AnyValue{Value: &common.AnyValue_BytesValue{BytesValue: []byte(firingLine)}}), firingLine},
		"map":    {kilnResource(), logRecord(anyMap(textPairs(fields...)...)), firingLine},

		"observed time": {kilnResource(), &logs.LogRecord{ObservedTimeUnixNano: uint64(stampTime), Body: anyText(firingLine)}, firingLine},
		"raw CRI line":  {nil, &logs.LogRecord{Body: anyText(stamp + " stderr F " + firingLine), Attributes: textPairs("log.file.path", kilnPodsPath)}, firingLine},

		"fields copied":        {kilnResource(), logRecord(anyText(firingLine), fields...), firingLine},
		"fields beside klog":   {kilnResource(), logRecord(anyText(klogLine), "level", "I"), klogLine},
		"level beside a frame": {kilnResource(), logRecord(anyText(frame), "level", "info"), frame},
		"fields moved":         {kilnResource(), logRecord(nil, append(fields, "log.iostream", "stderr")...), firingLine},
		"message as the body": {kilnResource(), &logs.LogRecord{
			TimeUnixNano: uint64(stampTime), SeverityNumber: logs.SeverityNumber_SEVERITY_NUMBER_ERROR, Body: anyText("Cracked"),
			Attributes: textPairs("controller", "kiln", "exception.message", "too hot"),
		}, `{"controller":"kiln","error":"too hot","level":"error","msg":"Cracked"}`},

		"Fluent Bit's attributes": {nil, &logs.LogRecord{Body: anyText(firingLine), Attributes: append(textPairs("time", stamp, "stream", "stderr"), block)}, firingLine},
		"Fluent Bit's record":     {nil, logRecord(anyMap(append(textPairs("stream", "stderr", "log", firingLine), block)...)), firingLine},
	} {
		for contentType, body := range exports(t, test.resource, test.record) {
			for _, encoding := range []string{"", "gzip", "zstd"} {
				t.Run(name+"/"+contentType+"/"+encoding, func(t *testing.T) {
					body := []byte(compress(encoding, string(body)))
					wantKilnLine(t, postOTLP(t, body, Limits{}, "Content-Type", contentType, "Content-Encoding", encoding), test.want)
				})
			}
		}
	}
}

func TestOTLPSkipsABadRecordAndKeepsTheRest(t *testing.T) {
	deep := anyText("clay")
	for range 20 {
		deep = anyMap(&common.KeyValue{Key: "in", Value: deep})
	}
	number := &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: 7}}
	for contentType, body := range exports(t, nil,
		logRecord(anyText("first")), logRecord(number), logRecord(deep), logRecord(anyText(strings.Repeat("x", 2000))), logRecord(anyText("last?"))) {
		// Fluent Bit passes invalid UTF-8 on, which the generated types refuse to write.
		body = bytes.Replace(body, []byte("last?"), []byte("last\xff"), 1)
		got := postOTLP(t, body, Limits{Record: 1000, Depth: 10}, "Content-Type", contentType)
		if !slices.Equal(got.texts(), []string{"first", "last\xff"}) || got.skipped != [2]int{Malformed: 1, TooLarge: 2} {
			t.Errorf("%s: got %q and skipped %v", contentType, got.texts(), got.skipped)
		}
	}
}

func TestOTLPRefusesWhatIsNoExport(t *testing.T) {
	whole := exports(t, nil, logRecord(anyText(firingLine)))
	for _, test := range []struct{ contentType, body string }{
		{protobufType, string(whole[protobufType][:20])},
		{protobufType, firingLine},
		{jsonType, string(whole[jsonType][:60])},
		{jsonType, firingLine},
		{jsonType, "[" + shipped(firingLine) + "]"},
	} {
		err := ReadOTLP(strings.NewReader(test.body), headers("Content-Type", test.contentType), Limits{}, discard{})
		if _, refused := errors.AsType[*DecodeError](err); !refused {
			t.Errorf("%s %q: got %v, want a DecodeError", test.contentType, test.body, err)
		}
	}
}

func benchmarkOTLP(b *testing.B, contentType string, body []byte) {
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		_ = ReadOTLP(bytes.NewReader(body), headers("Content-Type", contentType), Limits{}, discard{})
	}
}

func BenchmarkReadOTLP(b *testing.B) {
	records := slices.Repeat([]*logs.LogRecord{logRecord(anyText(firingLine), "log.iostream", "stderr", "log.file.path", kilnPodsPath)}, 3000)
	for contentType, body := range exports(b, kilnResource(), records...) {
		b.Run(contentType, func(b *testing.B) { benchmarkOTLP(b, contentType, body) })
	}
}

// BenchmarkOTLPWideResource shows that the rate holds as a resource and its records both grow.
func BenchmarkOTLPWideResource(b *testing.B) {
	for name, size := range map[string]int{"1x": 1 << 18, "4x": 1 << 20} {
		wide := strings.Repeat("x", size)
		attributes := textPairs("stream", "stderr", "time", wide, "k8s.pod.name", wide, "log.file.path", wide)
		records := slices.Repeat([]*logs.LogRecord{logRecord(anyText("a"), "service.name", "b")}, size/32)
		body := exports(b, attributes, records...)[protobufType]
		b.Run(name, func(b *testing.B) { benchmarkOTLP(b, protobufType, body) })
	}
}
