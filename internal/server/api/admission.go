package api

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
	// patience is how long a request may wait for room, in all, before its 429.
	patience = 5 * time.Second
	// heavyPatience is for the few in line for the heavy slot, whose turns are long.
	heavyPatience = 40 * time.Second
	// maxPending bounds the requests that are arriving, waiting or being stored.
	maxPending = 2048

	// Bodies are held in chunks. A body's first is free, so that small ones always get in.
	chunkBytes  = 32 << 10
	sharedBytes = 48 << 20
	// maxShare is the most that one body takes of sharedBytes.
	maxShare = 12 << 20
)

var (
	errBusy   = errors.New("the server is busy with other logs")
	errBehind = errors.New("the server is far behind in judging the logs that it has")
)

// places is a semaphore that a select can wait on.
type places chan struct{}

// admission bounds the memory that requests take together. A body takes a slot only once
// it has arrived, and until then just the bytes that it has sent, so a slow client blocks no slot.
type admission struct {
	pending, chunks, slots places
	// overdraft lets one body arrive outside chunks: a huge one, or one that breaks the
	// deadlock when half-arrived bodies hold them all.
	overdraft places
	// heavy is the slot for a body that is too much to parse in one go.
	heavy places
	// heavyLine holds as many heavy bodies as there are slots, which is not yet overload.
	heavyLine places
}

func newAdmission(maxRequests int) admission {
	return admission{
		pending: make(places, maxPending), chunks: make(places, sharedBytes/chunkBytes), slots: make(places, maxRequests),
		overdraft: make(places, 1), heavy: make(places, 1), heavyLine: make(places, maxRequests),
	}
}

// visit is one request's way through admission.
type visit struct {
	*admission
	// patience is what is left of the time that it may wait.
	patience time.Duration
	held     []places
	borrowed []*[chunkBytes]byte
}

// take holds a place in first or else in second, either of which may be nil, and returns which.
func (v *visit) take(ctx context.Context, first, second places) (taken places, err error) {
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
		case <-time.After(v.patience):
			return nil, errBusy
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		v.patience -= time.Since(started)
	}
	v.held = append(v.held, taken)
	return taken, nil
}

// takeHeavy trades the slot that was taken last for the heavy one.
func (v *visit) takeHeavy(ctx context.Context) error {
	v.giveBack()
	if _, err := v.take(ctx, v.heavyLine, nil); err != nil {
		return err
	}
	v.patience = heavyPatience
	_, err := v.take(ctx, v.heavy, nil)
	return err
}

// giveBack frees the place that was taken last.
func (v *visit) giveBack() {
	<-v.held[len(v.held)-1]
	v.held = v.held[:len(v.held)-1]
}

func (v *visit) leave() {
	for _, chunk := range v.borrowed {
		chunkPool.Put(chunk)
	}
	for len(v.held) > 0 {
		v.giveBack()
	}
}

// receive reads a whole body as it was sent. Its length is negative if unknown.
func (v *visit) receive(ctx context.Context, body io.Reader, length, limit int64) (net.Buffers, error) {
	if length > limit {
		return nil, intake.ErrBodyTooLarge
	}
	select {
	case v.pending <- struct{}{}:
		v.held = append(v.held, v.pending)
	default:
		return nil, errBusy
	}
	var chunks net.Buffers
	var from places
	for size := int64(0); size <= limit; {
		if size > 0 && from != v.overdraft {
			shared := v.chunks
			if max(size, length) > maxShare {
				shared = nil
			}
			var err error
			if from, err = v.take(ctx, shared, v.overdraft); err != nil {
				return nil, err
			}
		}
		chunk, err := fill(body, v.buffer(length-size))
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

// buffer returns room for a body's next bytes, of which left are to come, if that is not negative.
func (v *visit) buffer(left int64) []byte {
	if left >= 0 && left < chunkBytes/2 {
		return make([]byte, left+1) // The extra byte finds the end.
	}
	v.borrowed = append(v.borrowed, chunkPool.Get().(*[chunkBytes]byte))
	return v.borrowed[len(v.borrowed)-1][:]
}

// fill is [io.ReadFull], but keeps a body's end apart from that of its connection.
func fill(r io.Reader, buffer []byte) (_ []byte, err error) {
	filled := 0
	for n := 0; filled < len(buffer) && err == nil; filled += n {
		n, err = r.Read(buffer[filled:])
	}
	return buffer[:filled], err
}
