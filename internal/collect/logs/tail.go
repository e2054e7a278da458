package logs

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// answerTimeout is how long a node may be silent when it has been asked for old lines.
	answerTimeout = 20 * time.Second
	// A followed stream can stall for good, which looks like a quiet log. It is opened again after
	// minQuiet with no line, and after twice as long each time that it then brings nothing.
	minQuiet, maxQuiet = 30 * time.Second, 4 * time.Minute
	// The pause after a stream has ended or failed doubles, until there is a new line.
	minPause, maxPause = time.Second, time.Minute
	// turnEvery is how often a log is read that cannot be followed.
	turnEvery = 10 * time.Second
)

// errOtherFile stops a response that does not go on from the last line read, so that the previous
// container can be read first.
var errOtherFile = errors.New("the log is in another file")

// position is what is kept of a container's reading, also for a while after it has left the set.
type position struct {
	cursor
	// previousOf is the container whose previous one has been read.
	previousOf instance
	// previousLost is set if the node no longer had that one.
	previousLost bool
	// endOf is the ended container whose log has been read to its end, or nil.
	endOf *instance
	// askPrevious is set when the log has shown a restart or a rotation, which the pod may not yet.
	askPrevious bool
	// askedPrevious is set from a reading of the previous container until the current one's next line.
	askedPrevious bool
	// complete is set if the file of the last line was read to its end, as far as one can tell.
	complete bool
}

type instance struct {
	id       string
	restarts int
}

// tail reads one container's log. Only its own goroutine uses it.
type tail struct {
	*entry
	reader *Reader
	out    record.Writer
	source *model.Source
	// caughtUp is set while the last request succeeded.
	caughtUp     bool
	quiet, pause time.Duration
	lines        int64
}

func (t *tail) run(ctx context.Context) {
	t.out.Reset(t, intake.DefaultLimits(), nil, true)
	defer t.out.Flush()
	t.quiet, t.pause = minQuiet, minPause
	for ctx.Err() == nil {
		if pause := t.step(ctx); pause > 0 {
			select {
			case <-ctx.Done():
			case <-t.changed:
			case <-time.After(pause):
			}
		}
	}
}

// step reads what there is, or follows the log for as long as it can. It returns the pause to take.
func (t *tail) step(ctx context.Context) time.Duration {
	c := t.reader.containerOf(t.entry)
	t.source = source.New(model.Source{Namespace: c.Namespace, Pod: c.Pod, Container: c.Name, Image: c.Image, Labels: c.Labels})
	if t.caughtUp && c.Running && !t.needsPrevious(c) && t.reader.following.TryAcquire(1) {
		defer t.reader.following.Release(1)
		return t.follow(ctx, c)
	}
	wasCaughtUp := t.caughtUp && !t.needsPrevious(c)
	err := t.catchUp(ctx, c)
	if errors.Is(err, errOtherFile) || ctx.Err() != nil {
		return 0
	}
	t.caughtUp = err == nil
	t.reader.noteResult(t.entry, err)
	switch {
	case err != nil:
		t.complete = t.complete && !c.Running // It goes on logging meanwhile.
		return t.backOff()
	case !c.Running:
		return maxPause
	case wasCaughtUp:
		return turnEvery
	default:
		return 0
	}
}

func (t *tail) backOff() time.Duration {
	pause := t.pause
	t.pause = min(2*pause, maxPause)
	return pause
}

func (t *tail) follow(ctx context.Context, c Container) time.Duration {
	// A change ends the request, so that a restart is read even if the stream has stalled.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t.reader.interruptOnChange(t.entry, c, cancel)

	before := t.lines
	err := t.read(ctx, request{Container: c, follow: true, timeout: t.quiet})
	if t.lines > before {
		t.quiet, t.pause, t.complete = minQuiet, minPause, true
	}
	switch {
	case errors.Is(err, errOtherFile), ctx.Err() != nil:
		return 0
	case errors.Is(err, errSilent):
		if t.lines == before {
			t.quiet = min(2*t.quiet, maxQuiet)
		}
		t.caughtUp = false // Only a request that ends can show that the node still answers.
		return 0
	case err == nil:
		t.caughtUp = false
		return min(t.backOff(), turnEvery)
	default:
		// A node that is out of inotify instances cannot follow, but can still be read.
		t.caughtUp, t.complete = false, false
		return min(t.backOff(), turnEvery)
	}
}

// catchUp reads the lines that there are now, beginning with the previous container's.
func (t *tail) catchUp(ctx context.Context, c Container) error {
	if err := t.reader.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.reader.turns.Release(1)
	if t.needsPrevious(c) {
		err := t.readToEnd(ctx, request{Container: c, previous: true, timeout: answerTimeout})
		if err != nil && !isRemoved(err) {
			return err
		}
		// The log of a container that is not running has a crash of its own, and is asked for below.
		if t.previousLost = err != nil; t.previousLost && c.Running && !c.PreviousEnded.IsZero() && t.count == 0 {
			t.reader.noteGap(t.entry)
		}
		t.askPrevious, t.askedPrevious = false, true
	}
	t.previousOf = instance{c.ID, c.Restarts}

	before, read := t.lines, t.read
	if !c.Running {
		read = t.readToEnd
	}
	err := read(ctx, request{Container: c, timeout: answerTimeout})
	if !c.Running && err == nil {
		t.endOf = &instance{c.ID, c.Restarts}
	} else if !c.Running && t.missesNothing(c, err) {
		return nil
	}
	if t.lines > before {
		t.complete = err == nil && !c.Running
	}
	return err
}

// missesNothing reports whether err, for a container that is not running, leaves no line unread.
func (t *tail) missesNothing(c Container, err error) bool {
	hasRunBefore := c.Restarts > 0 || !c.PreviousEnded.IsZero()
	if c.ID == "" && !hasRunBefore || t.endOf != nil && *t.endOf == (instance{c.ID, c.Restarts}) {
		return isRemoved(err) || apierrors.IsNotFound(err)
	}
	// It waits to start again, and its last run was read as the previous one.
	return c.Restarts > 0 && !t.previousLost && apierrors.IsBadRequest(err)
}

// isRemoved matches a kubelet's two answers for a container that it does not have.
func isRemoved(err error) bool {
	_, fromNode := errors.AsType[nodeError](err)
	return fromNode || apierrors.IsBadRequest(err)
}

func (t *tail) needsPrevious(c Container) bool {
	endedBefore := !c.PreviousEnded.IsZero() && model.At(c.PreviousEnded.Add(time.Second)) < t.start
	return t.askPrevious || c.Restarts > 0 && !endedBefore && t.previousOf != instance{c.ID, c.Restarts}
}

// readToEnd reads the log of a container that has ended. The API server ends a response that the
// node has cut as if it were whole, so it asks until nothing is new.
func (t *tail) readToEnd(ctx context.Context, r request) error {
	// The container may have started again, and then always has something new.
	const maxRequests = 5
	for range maxRequests {
		before := t.lines
		if err := t.read(ctx, r); err != nil || t.lines == before {
			return err
		}
	}
	return nil
}

// read makes one request, and writes the lines that are new.
func (t *tail) read(ctx context.Context, r request) error {
	r.sinceTime, r.maxLine = t.sinceTime(), t.out.Limits.Record
	known, first := overlap{cursor: t.cursor}, t.count > 0
	err := r.do(ctx, t.reader.client, func(l line) error {
		if known.repeats(l.at) {
			return nil
		}
		if first && !known.found {
			if !r.previous && !t.askedPrevious {
				t.askPrevious = true
				return errOtherFile
			}
			if !t.complete {
				t.reader.noteGap(t.entry)
			}
		}
		first, t.askedPrevious = false, false
		t.advance(l.at)
		t.lines++
		if l.tooLong {
			t.out.Skip(intake.TooLarge)
		} else {
			t.out.Write(l.text, t.source, l.at)
		}
		return nil
	})
	if r.previous && err == nil && (known.found || t.latest > known.latest) {
		t.complete = true
	}
	return err
}

// Record implements [intake.Sink].
func (t *tail) Record(r *intake.Record) {
	t.reader.emitting.Lock()
	defer t.reader.emitting.Unlock()
	t.reader.emit(r)
}

// Skip implements [intake.Sink].
func (t *tail) Skip(intake.Fault) { t.reader.noteSkipped(t.entry) }
