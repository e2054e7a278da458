package receive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
)

// DefaultMaxRequests is how many bodies are parsed and committed at once.
const DefaultMaxRequests = 8

const (
	// maxWait is how long a request may wait for room, in total, before it gets a 429.
	maxWait = 5 * time.Second
	// maxHeavyWait is how long a request may wait for the heavy slot, which each holder keeps for
	// longer.
	maxHeavyWait = 40 * time.Second
	// maxPending bounds the requests that are arriving, waiting or being stored.
	maxPending = 2048

	// Bodies are held in chunks. A body's first chunk does not count against sharedBytes, so small
	// bodies always get in.
	chunkBytes  = 32 << 10
	sharedBytes = 48 << 20
	// maxShare is the most that one body takes of sharedBytes.
	maxShare = 12 << 20
)

var (
	errBusy   = errors.New("the server is busy with other logs")
	errBehind = errors.New("the server is far behind in evaluating the logs that it has")
)

// semaphore is a counting semaphore that a select can wait on.
type semaphore chan struct{}

// admission bounds the memory that all requests use together. While a body arrives, it holds only
// chunks for the bytes sent so far. It takes a slot for parsing once it is complete, so a slow
// client blocks no slot.
type admission struct {
	pending, chunks, slots semaphore
	// overflow lets one body at a time arrive without taking chunks. That is for a huge body, and
	// it ends the deadlock in which partly received bodies hold all the chunks.
	overflow semaphore
	// heavy is the one slot for a body that is too large to parse in one part.
	heavy semaphore
	// heavyQueue bounds the bodies that hold or wait for the heavy slot.
	heavyQueue semaphore
}

func newAdmission(maxRequests int) admission {
	return admission{
		pending: make(semaphore, maxPending), chunks: make(semaphore, sharedBytes/chunkBytes), slots: make(semaphore, maxRequests),
		overflow: make(semaphore, 1), heavy: make(semaphore, 1), heavyQueue: make(semaphore, maxRequests),
	}
}

// ticket is what one request holds.
type ticket struct {
	*admission
	// waitLeft is how much longer the request may wait.
	waitLeft time.Duration
	held     []semaphore
	buffers  []*[chunkBytes]byte
}

// take acquires first if it can, or else second, and returns which. Either may be nil.
func (t *ticket) take(ctx context.Context, first, second semaphore) (taken semaphore, err error) {
	select {
	case first <- struct{}{}:
		taken = first
	default:
		started := time.Now()
		select {
		case first <- struct{}{}:
			taken = first
		case second <- struct{}{}:
			taken = second
		case <-time.After(t.waitLeft):
			return nil, errBusy
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		t.waitLeft -= time.Since(started)
	}
	t.held = append(t.held, taken)
	return taken, nil
}

// takeHeavy gives up the ordinary slot, and waits for the heavy one.
func (t *ticket) takeHeavy(ctx context.Context) error {
	t.releaseLast()
	if _, err := t.take(ctx, t.heavyQueue, nil); err != nil {
		return err
	}
	t.waitLeft = maxHeavyWait
	_, err := t.take(ctx, t.heavy, nil)
	return err
}

// releaseLast releases the semaphore that was acquired last.
func (t *ticket) releaseLast() {
	<-t.held[len(t.held)-1]
	t.held = t.held[:len(t.held)-1]
}

func (t *ticket) release() {
	for _, chunk := range t.buffers {
		chunkPool.Put(chunk)
	}
	for len(t.held) > 0 {
		t.releaseLast()
	}
}

// receive reads a whole body as it was sent. Its length is negative if unknown.
func (t *ticket) receive(ctx context.Context, body io.Reader, length, limit int64) (net.Buffers, error) {
	if length > limit {
		return nil, intake.ErrBodyTooLarge
	}
	select {
	case t.pending <- struct{}{}:
		t.held = append(t.held, t.pending)
	default:
		return nil, errBusy
	}
	var chunks net.Buffers
	var from semaphore
	for size := int64(0); size <= limit; {
		if size > 0 && from != t.overflow {
			shared := t.chunks
			if max(size, length) > maxShare {
				shared = nil
			}
			var err error
			if from, err = t.take(ctx, shared, t.overflow); err != nil {
				return nil, err
			}
		}
		chunk, err := fill(body, t.buffer(length-size))
		chunks, size = append(chunks, chunk), size+int64(len(chunk))
		if errors.Is(err, io.EOF) && size <= limit {
			return chunks, nil
		}
		if err != nil && size <= limit {
			return nil, fmt.Errorf("%w: %w", errBodyCutShort, err)
		}
	}
	return nil, intake.ErrBodyTooLarge
}

var chunkPool = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// buffer returns room for a body's next bytes. left is how many are still to come, or negative if
// that is unknown.
func (t *ticket) buffer(left int64) []byte {
	if left >= 0 && left < chunkBytes/2 {
		return make([]byte, left+1) // The extra byte finds the end.
	}
	t.buffers = append(t.buffers, chunkPool.Get().(*[chunkBytes]byte))
	return t.buffers[len(t.buffers)-1][:]
}

// fill is like [io.ReadFull], but returns errors unchanged, so that the end of a body can be told
// from a broken connection.
func fill(r io.Reader, buffer []byte) (_ []byte, err error) {
	filled := 0
	for n := 0; filled < len(buffer) && err == nil; filled += n {
		n, err = r.Read(buffer[filled:])
	}
	return buffer[:filled], err
}
