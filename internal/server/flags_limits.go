package server

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/server/receive"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/worker"
)

const (
	// maxDepth keeps the decoders' recursion far from the end of the stack.
	maxDepth = 10_000
	// maxSize keeps arithmetic on a size from overflowing.
	maxSize = 1 << 61
)

type limitFlags struct {
	MaxBodyBytes     byteSize      `default:"${body}" placeholder:"SIZE" help:"Most that a request may unpack to (default: ${default})."`
	MaxRecordBytes   byteSize      `default:"${record}" placeholder:"SIZE" help:"A larger record is skipped and counted (default: ${default})."`
	MaxDepth         int           `default:"${depth}" placeholder:"N" help:"A record nested deeper is skipped and counted (default: ${default})."`
	MaxRequests      int           `default:"${requests}" placeholder:"N" help:"Bodies stored at once. Others wait briefly, then get 429 (default: ${default})."`
	RequestTimeout   time.Duration `default:"${timeout}" placeholder:"DURATION" help:"Time for a whole request to arrive (default: ${default})."`
	MaxObjects       int64         `default:"${objects}" placeholder:"N" help:"Objects that one cluster may have (default: ${default})."`
	RetentionDetail  time.Duration `default:"${detail}" placeholder:"DURATION" help:"How long single lines are kept and known when repeated (default: ${default})."`
	RetentionHistory time.Duration `default:"${history}" placeholder:"DURATION" help:"How long totals and ended incidents are kept (default: ${default})."`
}

func limitDefaults() kong.Vars {
	limits, retention := intake.DefaultLimits(), worker.DefaultRetention()
	return kong.Vars{
		"body": fmt.Sprint(limits.Body>>20, "MiB"), "record": fmt.Sprint(limits.Record>>20, "MiB"), "depth": fmt.Sprint(limits.Depth),
		"requests": fmt.Sprint(receive.DefaultMaxRequests), "timeout": defaultRequestTimeout.String(), "objects": fmt.Sprint(store.DefaultMaxObjects),
		"detail": fmt.Sprint(retention.Detail.Hours(), "h"), "history": fmt.Sprint(retention.History.Hours(), "h"),
	}
}

func (f limitFlags) check() error {
	switch {
	case f.MaxDepth < 1 || f.MaxDepth > maxDepth:
		return fmt.Errorf("--max-depth: want 1 to %d", maxDepth)
	case f.MaxRequests < 1:
		return errors.New("--max-requests: want at least 1")
	case f.MaxObjects < 1:
		return errors.New("--max-objects: want at least 1")
	case f.RequestTimeout <= 0:
		return errors.New("--request-timeout: want more than 0s")
	case f.RetentionDetail < time.Second:
		return errors.New("--retention-detail: want at least 1s")
	case f.RetentionHistory < f.RetentionDetail:
		return errors.New("--retention-history: want at least --retention-detail")
	}
	return nil
}

func (f limitFlags) ingest() receive.Limits {
	return receive.Limits{Limits: intake.Limits{Body: int64(f.MaxBodyBytes), Record: int(f.MaxRecordBytes), Depth: f.MaxDepth}, Requests: f.MaxRequests}
}

// byteSize is a flag's number of bytes, with or without a unit.
type byteSize int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(strings.TrimPrefix(string(text), "+"))
	// The library would read "1,5MB" as 15 MB.
	if err != nil || bytes.ContainsRune(text, ',') || size < 1 || size > maxSize {
		return fmt.Errorf("want a size such as 65536, 512KiB or 64MiB, not %q", text)
	}
	*b = byteSize(size)
	return nil
}
