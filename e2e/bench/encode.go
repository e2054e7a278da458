package main

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/tinylib/msgp/msgp"
)

const (
	runtimeTime    = "2006-01-02T15:04:05.000000000Z"
	burstBodyBytes = 2 << 20
)

// encoding is one way to write a log down.
type encoding struct {
	name, contentType string
	gzip              bool
	bodyBytes         int
	append            func([]byte, record) []byte
}

func bareLines() encoding { return encoding{"bare", "text/plain", false, burstBodyBytes, appendBare} }
func jsonLines() encoding {
	return encoding{"json", "application/x-ndjson", false, burstBodyBytes, appendJSON}
}
func gzipLines() encoding {
	return encoding{"gzip", "application/x-ndjson", true, burstBodyBytes, appendJSON}
}
func msgpack() encoding {
	return encoding{"msgpack", "application/msgpack", false, burstBodyBytes, appendMsgpack}
}

func appendBare(b []byte, r record) []byte { return append(append(b, r.text...), '\n') }

// appendJSON writes Fluent Bit's json_lines. The text is ASCII, which Go and JSON quote alike.
func appendJSON(b []byte, r record) []byte {
	b = fmt.Appendf(b, `{"date":%d.%06d,"time":"`, r.time.Unix(), r.time.Nanosecond()/1000)
	b = append(r.time.AppendFormat(b, runtimeTime), `","stream":"stderr","_p":"F","log":`...)
	p := r.pod
	return fmt.Appendf(strconv.AppendQuote(b, r.text), `,"kubernetes":{"pod_name":"%s","namespace_name":"%s","pod_id":"%s",`+
		`"labels":{"app.kubernetes.io/name":"%s"},"host":"%s","container_name":"%s","container_image":"%s"}}`+"\n",
		p.name, p.namespace, p.uid, p.app, p.node, p.container, p.image)
}

// appendMsgpack writes the same record as Fluent Bit's [EventTime, map].
func appendMsgpack(b []byte, r record) []byte {
	const fixext8, eventTime = 0xd7, 0
	b = append(msgp.AppendArrayHeader(b, 2), fixext8, eventTime)
	b = binary.BigEndian.AppendUint32(b, uint32(r.time.Unix()))
	b = binary.BigEndian.AppendUint32(b, uint32(r.time.Nanosecond()))
	p := r.pod
	b = appendStrings(msgp.AppendMapHeader(b, 5), "time", r.time.Format(runtimeTime), "stream", "stderr", "_p", "F", "log", r.text, "kubernetes")
	b = appendStrings(msgp.AppendMapHeader(b, 7), "pod_name", p.name, "namespace_name", p.namespace, "pod_id", p.uid, "labels")
	b = appendStrings(msgp.AppendMapHeader(b, 1), "app.kubernetes.io/name", p.app)
	return appendStrings(b, "host", p.node, "container_name", p.container, "container_image", p.image)
}

func appendStrings(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = msgp.AppendString(b, text)
	}
	return b
}
