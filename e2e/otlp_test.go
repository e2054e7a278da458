package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

// otlpPipeline has the output that docs/shippers.md gives.
const otlpPipeline = `
service: {flush: 1, scheduler.base: 1, scheduler.cap: 2}
pipeline:
  inputs:
    - {name: tail, path: %q, path_key: log.file.path, multiline.parser: cri, read_from_head: on, buffer_max_size: 1M}
  outputs:
    - name: opentelemetry
      match: "*"
      host: %s
      port: %s
      logs_uri: /v1/logs?cluster=%s
      logs_body_key: $log
      logs_body_key_attributes: true
      compress: %s
      retry_limit: no_limits
`

func TestFluentBitOTLPCountsExactlyThroughAnOutage(t *testing.T) {
	program := harness.Optional(t, "fluent-bit", "https://docs.fluentbit.io/manual/installation")
	for _, compression := range []string{"gzip", "zstd"} {
		t.Run(compression, func(t *testing.T) {
			server, dir := loopwatch.StartServer(t), t.TempDir()
			host, port, err := net.SplitHostPort(server.Address)
			if err != nil {
				t.Fatal(err)
			}
			config := filepath.Join(dir, "fluent-bit.yaml")
			pipeline := fmt.Appendf(nil, otlpPipeline, filepath.Join(dir, "*.log"), host, port, cluster, compression)
			if err := os.WriteFile(config, pipeline, 0o600); err != nil {
				t.Fatal(err)
			}

			loop := passes("raku", time.Now().Add(-4*time.Minute), 480)
			operator := newContainerLog(t, dir, kilnPod, "manager")
			operator.append(loop[:440]...)
			shipper := harness.Start(t, nil, program, "--config", config)
			awaitObjects(server, harness.Object{ObjectRef: kiln("raku"), Reconciles: 440})

			server.Kill()
			operator.append(loop[440:]...)
			operator.append(longConflict("glaze", loop[479].at))
			shipper.AwaitOutput("failed to flush chunk")
			server.Start()
			awaitObjects(server,
				harness.Object{ObjectRef: kiln("glaze"), Reconciles: 1, Conflicts: 1, Failures: 1},
				harness.Object{ObjectRef: kiln("raku"), Reconciles: 480})
			awaitHotLoop(server, kiln("raku"))
		})
	}
}
