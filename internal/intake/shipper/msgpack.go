package shipper

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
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

// ReadMsgpack reads Fluent Bit's events to the end of the input. Each record is transcoded to
// JSON, so that one envelope scanner serves both formats.
func (r *Reader) ReadMsgpack(in *stream.Window) { msgpackReader{r, in}.readEvents() }

func (r msgpackReader) readEvents() {
	for len(r.in.Peek(1)) > 0 {
		limit := r.out.Limits.Record
		data := r.in.Data()
		data = data[:min(len(data), limit)]
		event := transcoder{rest: data, json: r.event[:0]}
		at, isLog, err := event.readEvent(r.out.Limits.Depth)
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
	if !isLog {
		r.out.Ignore()
		return
	}
	if _, result := r.Scan(r.event); result != jsonscan.Complete {
		r.out.Skip(record.Malformed)
		return
	}
	r.OpenAt(at)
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

// transcoder turns the msgpack in rest into JSON, keeping the order and repeated keys.
type transcoder struct {
	rest, json []byte
}

// readEvent reads [[time, metadata], record] or [time, record], leaving the record in json.
func (t *transcoder) readEvent(depth int) (at model.Time, isLog bool, err error) {
	if !t.cutPair() {
		return 0, false, errNotEvent
	}
	hasMetadata := t.cutPair()
	if at, isLog, err = t.readTime(); err != nil {
		return 0, false, err
	}
	if hasMetadata {
		if err := t.value(depth); err != nil {
			return 0, false, err
		}
	}
	t.json = t.json[:0]
	if err = t.value(depth); err == nil && t.json[0] != '{' {
		err = errNotEvent
	}
	return at, isLog, err
}

func (t *transcoder) cutPair() (found bool) {
	t.rest, found = bytes.CutPrefix(t.rest, []byte{pairHeader})
	return found
}

func (t *transcoder) readTime() (at model.Time, isLog bool, err error) {
	const size = 10
	if len(t.rest) == 0 || t.rest[0] != eventMarker[1] {
		err := t.value(0)
		if errors.Is(err, record.ErrTooDeep) {
			err = errNotEvent
		}
		return timestamp.FromJSON(t.json), true, err
	}
	if len(t.rest) < size {
		return 0, false, msgp.ErrShortBytes
	}
	seconds, nanos := binary.BigEndian.Uint32(t.rest[2:]), binary.BigEndian.Uint32(t.rest[6:])
	t.rest = t.rest[size:]
	return timestamp.Unix(int64(seconds), int64(nanos)), seconds < groupEnd, nil
}

func (t *transcoder) value(depth int) error {
	if len(t.rest) == 0 {
		return msgp.ErrShortBytes
	}
	kind := msgp.NextType(t.rest)
	if kind == msgp.MapType || kind == msgp.ArrayType {
		return t.container(kind == msgp.MapType, depth)
	}
	rest, err := t.scalar(kind)
	if err == nil {
		t.rest = rest
	}
	return err
}

func (t *transcoder) container(isMap bool, depth int) error {
	if depth <= 0 {
		return record.ErrTooDeep
	}
	if bytes.HasPrefix(t.rest, []byte(eventMarker)) {
		return errNotEvent // This event was cut short, and here is the next.
	}
	readHeader, brackets := msgp.ReadArrayHeaderBytes, "[]"
	if isMap {
		readHeader, brackets = msgp.ReadMapHeaderBytes, "{}"
	}
	count, rest, err := readHeader(t.rest)
	if err != nil {
		return err
	}
	t.rest, t.json = rest, append(t.json, brackets[0])
	for i := range count {
		if i > 0 {
			t.json = append(t.json, ',')
		}
		if isMap {
			key, rest, err := msgp.ReadMapKeyZC(t.rest)
			if err != nil {
				return err
			}
			t.rest, t.json = rest, append(jsonscan.AppendQuoted(t.json, key), ':')
		}
		if err := t.value(depth - 1); err != nil {
			return err
		}
	}
	t.json = append(t.json, brackets[1])
	return nil
}

func (t *transcoder) scalar(kind msgp.Type) ([]byte, error) {
	switch kind {
	case msgp.StrType, msgp.BinType:
		text, rest, err := msgp.ReadMapKeyZC(t.rest) // It takes either type.
		t.json = jsonscan.AppendQuoted(t.json, text)
		return rest, err
	case msgp.IntType:
		value, rest, err := msgp.ReadInt64Bytes(t.rest)
		t.json = strconv.AppendInt(t.json, value, 10)
		return rest, err
	case msgp.UintType:
		value, rest, err := msgp.ReadUint64Bytes(t.rest)
		t.json = strconv.AppendUint(t.json, value, 10)
		return rest, err
	case msgp.BoolType:
		value, rest, err := msgp.ReadBoolBytes(t.rest)
		t.json = strconv.AppendBool(t.json, value)
		return rest, err
	case msgp.Float32Type, msgp.Float64Type:
		value, rest, err := msgp.ReadFloat64Bytes(t.rest)
		t.json = jsonscan.AppendFloat(t.json, value)
		return rest, err
	}
	t.json = append(t.json, "null"...)
	return msgp.Skip(t.rest)
}
