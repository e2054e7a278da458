package shipper

import (
	"bytes"
	"errors"

	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	pairHeader = 0x92
	// eventMarker is the start of a two-element array whose first element is Fluent Bit's time, an
	// extension of type 0. An event in the old layout, [time, record], begins with it. One in the
	// new layout, [[time, metadata], record], has it at offset 1.
	eventMarker = "\x92\xd7\x00"
	// Fluent Bit marks the end of a group with this value for the seconds, and the start with the
	// next. Such events are not logs.
	groupEnd = 0xFFFFFFFE
)

var errNotEvent = errors.New("not a Fluent Bit event")

// IsMsgpack reports whether head begins a two-element array, which no UTF-8 text does.
func IsMsgpack(head []byte) bool { return len(head) > 0 && head[0] == pairHeader }

// ContainsMsgpack reports whether an event of Fluent Bit's begins anywhere in data.
func ContainsMsgpack(data []byte) bool { return bytes.Contains(data, []byte(eventMarker)) }

type msgpackReader struct {
	*Reader
	in *stream.Window
}

// ReadMsgpack reads Fluent Bit's events to the end of the input.
func (r *Reader) ReadMsgpack(in *stream.Window) { msgpackReader{r, in}.readEvents() }

func (r msgpackReader) readEvents() {
	for len(r.in.Peek(1)) > 0 {
		limit := r.out.Limits.Record
		data := r.in.Data()
		data = data[:min(len(data), limit)]
		event := transcoder{rest: data, json: r.event[:0]}
		at, isLog, err := event.readHeader(r.out.Limits.Depth)
		if err == nil {
			err = r.envelope.unpack(&event, r.out.Limits.Depth, &r.caches)
		}
		r.event = event.json
		isShort := errors.Is(err, msgp.ErrShortBytes)
		if isShort && r.growEvent(limit) {
			continue
		}
		if r.in.Err() != nil {
			return
		}
		size := len(data) - len(event.rest)
		switch {
		case err == nil && !r.ranIntoNext(size):
			r.openEvent(at, isLog)
			r.in.Advance(size)
			continue
		case errors.Is(err, record.ErrTooDeep), isShort && len(r.in.Data()) > limit:
			r.out.Skip(record.TooLarge)
		default:
			r.out.Skip(record.Malformed)
		}
		r.nextEvent(size)
	}
}

// growEvent is [stream.Window.Grow] without the search for a line end, which would go through the
// whole window for each event that overstates its length.
func (r msgpackReader) growEvent(limit int) bool {
	had := len(r.in.Data())
	return had <= limit && len(r.in.Peek(min(2*had, limit)+1)) > had
}

// ranIntoNext reports whether an event of size bytes only seems whole because it was cut short and
// the decoder read on into the next. Then either its last byte is the next event's first, or it
// contains an event marker and no event follows it.
func (r msgpackReader) ranIntoNext(size int) bool {
	data := r.in.Peek(size + len(eventMarker))
	if data[1] == pairHeader && data[size-1] == pairHeader && bytes.HasPrefix(data[size:], []byte(eventMarker)) {
		return true
	}
	return len(data) > size && data[size] != pairHeader &&
		bytes.Contains(data[2:min(len(data), size+len(eventMarker))], []byte(eventMarker))
}

func (r msgpackReader) openEvent(at model.Time, isLog bool) {
	if isLog {
		r.OpenAt(at)
	} else {
		r.out.Ignore()
	}
}

// nextEvent moves from a bad event to the next event marker. The failed attempt to read it went
// through scanned bytes.
func (r msgpackReader) nextEvent(scanned int) {
	if r.in.MayRescan(scanned, r.out.Limits.Record) {
		scanned = 0
	}
	r.in.Advance(max(scanned, 1))
	for {
		// The search starts at offset 1, because an event in the new layout begins one byte before
		// its marker.
		data := r.in.Peek(len(eventMarker) + 1)
		if len(data) <= len(eventMarker) {
			r.in.Advance(len(data))
			return
		}
		if at := bytes.Index(data[1:], []byte(eventMarker)); at >= 0 {
			if data[at] != pairHeader {
				at++
			}
			r.in.Advance(at)
			return
		}
		r.in.Advance(len(data) - len(eventMarker))
	}
}
