package intake

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	common "go.opentelemetry.io/proto/otlp/common/v1"
)

const fuzzedRecord, fuzzedDepth = 2048, 8

// fuzzShipper checks that any body is read or refused, and gives output in proportion.
// The limits are small, so that short inputs reach them.
func fuzzShipper(t *testing.T, read func(io.Reader, http.Header, Limits, Sink) error, contentType string, body []byte) {
	if isCompressed(body) {
		t.Skip("compressed data is out of proportion by design")
	}
	var got collector
	err := read(bytes.NewReader(body), headers("Content-Type", contentType), Limits{Record: fuzzedRecord, Depth: fuzzedDepth}, &got)
	if _, refused := errors.AsType[*DecodeError](err); err != nil && !refused {
		t.Fatalf("the sender would retry for ever: %v", err)
	}
	size := 0
	for _, r := range got.records {
		if size += len(r.Text); r.Source == nil || len(r.Text) == 0 || r.Time < 0 {
			t.Fatalf("an incomplete record: %+v", r)
		}
	}
	const longestEscape = len(`\u0000`)
	if count := len(got.records) + got.skipped[Malformed] + got.skipped[TooLarge]; count > len(body) || size > longestEscape*len(body) {
		t.Fatalf("%d bytes gave %d records of %d bytes", len(body), count, size)
	}
}

func FuzzEnvelope(f *testing.F) {
	for format, body := range formats([]string{firingLine, "é\t\x00"}) {
		if format != "msgpack" {
			f.Add([]byte(body))
		}
	}
	f.Add([]byte(vectorEvent(`"_partial":true,"message":"a"`) + vectorEvent(`"level":"info","message":"b"`)))
	f.Add([]byte(`{"date":1.7e9,"logtag":"P","message":"a","line":{"msg":"b"},"tag":"a_b_c.log"}`))
	f.Add([]byte(strings.Repeat(`{"log":[`, 20)))
	f.Fuzz(func(t *testing.T, body []byte) { fuzzShipper(t, ReadRequest, jsonType, body) })
}

func FuzzMsgpack(f *testing.F) {
	f.Add([]byte(packed(firingLine) + event(0xFFFFFFFE) + event(1746515289, "msg", "Firing")))
	f.Add([]byte("\x92\xce\x68\x19\xb5\x59\x82\xa1a\x93\xc3\xca\x7f\xc0\x00\x00\xd4\x01\x00\xa3log\xc4\x01b"))
	f.Add([]byte("\x92\x01\x81\xa1a" + strings.Repeat("\x91", 20) + "\xdd\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, body []byte) {
		fuzzShipper(t, ReadRequest, "application/msgpack", body)
	})
}

func fuzzOTLP(f *testing.F, contentType string) {
	list := &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: []*common.AnyValue{
		{Value: &common.AnyValue_BoolValue{}}, {Value: &common.AnyValue_IntValue{IntValue: -1}},
		{Value: &common.AnyValue_DoubleValue{DoubleValue: 0.5}}, {Value: &common.AnyValue_BytesValue{BytesValue: []byte{0}}},
	}}}}
	f.Add(exports(f, kilnResource(), logRecord(anyText("Firing"), "controller", "kiln"))[contentType])
	f.Add(exports(f, nil, logRecord(anyText(stamp+" stderr P a"), "log.file.path", kilnPodsPath))[contentType])
	f.Add(exports(f, nil, logRecord(anyMap(append(textPairs("log", "a"), &common.KeyValue{Key: "b", Value: list})...)))[contentType])
	f.Fuzz(func(t *testing.T, body []byte) { fuzzShipper(t, ReadOTLP, contentType, body) })
}

func FuzzOTLPProtobuf(f *testing.F) { fuzzOTLP(f, protobufType) }

func FuzzOTLPJSON(f *testing.F) { fuzzOTLP(f, jsonType) }
