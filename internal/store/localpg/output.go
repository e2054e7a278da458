package localpg

import (
	"bytes"
	"strings"

	"go.uber.org/zap"
)

const (
	tailLines    = 8
	maxLineBytes = 2048
)

// outputLog passes Postgres's log to zap, and keeps its end to explain a
// failure. Only one goroutine writes, and tail is read after it has finished.
type outputLog struct {
	log     *zap.Logger
	partial []byte
	last    []string
}

func (o *outputLog) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		o.partial = append(o.partial, piece[:min(len(piece), maxLineBytes-len(o.partial))]...)
		if piece[len(piece)-1] == '\n' {
			o.record(string(bytes.TrimSpace(o.partial)))
			o.partial = o.partial[:0]
		}
	}
	return len(p), nil
}

func (o *outputLog) record(line string) {
	// An ERROR or FATAL reaches the client that caused it, which reports it.
	level := zap.DebugLevel
	if strings.HasPrefix(line, "WARNING:") || strings.HasPrefix(line, "PANIC:") {
		level = zap.WarnLevel
	}
	o.log.Log(level, "postgres", zap.String("line", line))
	o.last = append(o.last[max(0, len(o.last)-tailLines+1):], line)
}

func (o *outputLog) tail() string { return strings.Join(o.last, "\n") }
