package server

import (
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestThePathNamesTheCluster(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs/eu/prod/?timeout=30s", passes("bell", 1), 200)
	s.expect("POST /api/v1/logs/", passes("horn", 1), 200)
	s.expect("POST /api/v1/logs/east?cluster=west", passes("gong", 1), 400, "east", "west")
	s.expect("POST /api/v1/logs/-", passes("gong", 1), 400, "cluster")
	s.settle()
	s.expect("GET /api/v1/objects?cluster=eu/prod", "", 200, "bell")
	s.expect("GET /api/v1/objects?cluster=default", "", 200, "horn")

	guarded := start(t, Options{DatabaseURL: pgtest.URL(t), Access: credentials(t)})
	guarded.expect("POST /api/v1/logs/west", passes("bell", 1), 401)
	guarded.with(bearer("w1")).expect("POST /api/v1/logs/west", passes("bell", 1), 200)
	guarded.with(bearer("w1")).expect("POST /api/v1/logs/east", passes("bell", 1), 403)
}

func TestAnotherProtocolIsRefusedWithTheRoutesToUse(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	const (
		protobuf = "Content-Type: application/x-protobuf"
		push     = "\n\x24\n\x0c{app=\"bell\"}\x12\x14\n\x06\x08\x80\x80\x80\x80\x06\x12\nrang twice"
	)
	packed := string(snappy.Encode(nil, []byte(push)))
	for _, test := range []struct{ header, body, says string }{
		{"Content-Type: application/json", `{ "streams": [ {"stream":{"app":"bell"},"values":[["1777896000000000000","rang"]]}]}`, "Loki"},
		{protobuf, packed, "Loki"},
		{"Content-Encoding: snappy", packed, "Loki"},
		{"Content-Type: application/x-ndjson", `{"create":{"_index":"logs"}}` + "\n" + passes("bell", 1), "Elasticsearch"},
		{"Content-Type: application/json", `{"resourceLogs":[]}`, "OTLP"},
	} {
		s.with(test.header).expect("POST /api/v1/logs", test.body, 415, test.says, "to /api/v1/logs", "to /v1/logs")
	}
	s.with(protobuf).expect("POST /api/v1/logs", passes("bell", 1), 200, `"used":1`)
	for _, first := range []string{"\n\n", `{"streams":3,"msg":"open"}` + "\n", `{"index":{"name":"a"},"msg":"built"}` + "\n"} {
		s.expect("POST /api/v1/logs", first+passes("bell", 1), 200, `"used":1`)
	}
}
