package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
)

var (
	errSilent       = errors.New("the node does not answer")
	errNoTimestamps = errors.New("the node sends lines without timestamps")
)

// nodeError is an error that a kubelet wrote into a response, after it had sent the status 200.
type nodeError string

func (e nodeError) Error() string { return string(e) }

// line is a line of a response. Its text is valid until the next line is read.
type line struct {
	at      model.Time
	text    []byte
	tooLong bool
}

// request is one request for a log.
type request struct {
	Container
	sinceTime        string
	previous, follow bool
	// timeout ends the request with errSilent, if nothing comes for that long.
	timeout time.Duration
	maxLine int
}

// do gives each line to take, until the response ends or take returns an error.
func (r request) do(ctx context.Context, client Client, take func(line) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(r.timeout, func() { cancel(errSilent) })
	defer silence.Stop()

	params := url.Values{"container": {r.Name}, "timestamps": {"true"}, "sinceTime": {r.sinceTime}}
	if r.previous {
		params.Set("previous", "true")
	}
	if r.follow {
		params.Set("follow", "true")
	}
	body, err := client.Logs(ctx, r.Namespace, r.Pod, params)
	if err == nil {
		defer body.Close()
		err = readLines(timedReader{body, silence, r.timeout}, r.maxLine, take)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// timedReader runs a timer only during Read, so that a slow consumer is not taken for a silent node.
type timedReader struct {
	io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (r timedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.timeout)
	defer r.timer.Stop()
	return r.Reader.Read(p)
}

// readLines reads lines of the form "<time> <text>". It leaves out a last line with no end: the
// response was cut there, and the next one has the whole line.
func readLines(body io.Reader, maxLine int, take func(line) error) error {
	var (
		in                 = bufio.NewReaderSize(body, 32<<10)
		times              timestamp.Cache
		stamped, unstamped bool
	)
	for {
		raw, err := nextLine(in, maxLine+len(time.RFC3339Nano+" "))
		stamp, text, _ := bytes.Cut(raw, []byte(" "))
		at := times.Parse(stamp)
		switch {
		case err == nil && at != 0:
			stamped = true
			text = bytes.TrimSuffix(text, []byte("\n"))
			if err := take(line{at, text, len(text) > maxLine}); err != nil {
				return err
			}
		case err == nil:
			unstamped = true // As is the rest of a long line that began before sinceTime.
		case !errors.Is(err, io.EOF):
			return err
		case len(raw) > 0 && (raw[0] < '0' || raw[0] > '9'):
			return nodeError(raw)
		case unstamped && !stamped:
			return errNoTimestamps
		default:
			return nil
		}
	}
}

// nextLine returns the next line, or a little more than limit bytes of it.
func nextLine(in *bufio.Reader, limit int) ([]byte, error) {
	var long []byte
	for {
		part, err := in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if !more && long == nil {
			return part, err
		}
		if len(long) <= limit {
			long = append(long, part...)
		}
		if !more {
			return long, err
		}
	}
}
