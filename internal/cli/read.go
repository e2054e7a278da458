package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/loopwatch/loopwatch/internal/intake"
)

var errInterrupted = errors.New("interrupted")

// read passes a file's records to sink. After each read it calls progress with the number of bytes,
// and stops if that returns an error.
func (c *command) read(ctx context.Context, f file, sink intake.Sink, progress func(int) error) error {
	r := c.stdin
	if f.path != stdinPath {
		opened, err := os.Open(f.path)
		if err != nil {
			return readError(f.path, err)
		}
		defer opened.Close()
		r = opened
	}
	if f.stream {
		detached, release := detach(ctx, r)
		defer release()
		r = detached
	}
	counted := readerFunc(func(p []byte) (int, error) {
		if ctx.Err() != nil {
			return 0, errInterrupted
		}
		n, err := r.Read(p)
		if stop := progress(n); stop != nil {
			return n, stop
		}
		return n, err
	})
	if err := intake.ReadFile(counted, f.path, intake.DefaultLimits(), sink); err != nil {
		return readError(f.String(), err)
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

// detach returns a reader that ctx can interrupt while the stream is silent. The read of the stream
// itself cannot be interrupted, so its goroutine may outlive the call.
func detach(ctx context.Context, stream io.Reader) (_ io.Reader, release func()) {
	r, w := io.Pipe()
	go func() {
		// Each read wakes another goroutine. The wrapper keeps a file from choosing its own small buffer.
		_, err := io.CopyBuffer(w, readerFunc(stream.Read), make([]byte, 256<<10))
		w.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(errInterrupted) })
	return r, func() {
		stop()
		r.CloseWithError(errInterrupted)
	}
}
