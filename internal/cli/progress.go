package cli

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

// progress shows how much of the input has been read, if the output is a terminal. It is safe for
// concurrent use. Errors in drawing are ignored, since they must not fail a send.
type progress struct {
	mu   sync.Mutex
	bar  *progressbar.ProgressBar
	read int64
}

func newProgress(w io.Writer, files []file) *progress {
	if !canRedraw(w) {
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
	// One extra byte keeps the bar on screen until the last request has been answered.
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

// withoutBar clears the bar and runs write. The next update draws the bar again.
func (p *progress) withoutBar(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	write()
}

// end takes the bar off the screen for good.
func (p *progress) end() {
	p.withoutBar(func() { p.bar = nil })
}
