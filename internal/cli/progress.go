package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

// progress shows how much of the input has been read, on a terminal alone. It is safe
// for concurrent use. A bar that cannot be drawn must not fail a send, so its errors
// are dropped.
type progress struct {
	mu   sync.Mutex
	bar  *progressbar.ProgressBar
	read int64
}

func newProgress(w io.Writer, files []file) *progress {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return &progress{}
	}
	return &progress{bar: progressbar.NewOptions64(totalSize(files),
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription("Sending"),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)}
}

// totalSize is -1 where it is not known.
func totalSize(files []file) int64 {
	// The byte to spare keeps the bar up until the last request has been answered.
	total := int64(1)
	for _, f := range files {
		if f.stream {
			return -1
		}
		total += f.size
	}
	return total
}

func (p *progress) add(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.read += int64(bytes)
		_ = p.bar.Add(bytes)
		p.bar.Describe("Sending: " + format.Bytes(p.read))
	}
}

// above runs write with the bar out of its way.
func (p *progress) above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	write()
}

// end takes the bar off the screen for good.
func (p *progress) end() {
	p.above(func() { p.bar = nil })
}
