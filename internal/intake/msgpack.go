package intake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	pairHeader = 0x92
	// eventMarker is a pair that opens with Fluent Bit's time: an extension of type 0.
	// It starts an old event, and follows the first byte of a new one.
	eventMarker = "\x92\xd7\x00"
	// groupEnd, and the number after it, stand for the seconds in events that are no logs.
	groupEnd = 0xFFFFFFFE
)

var (
	errNotEvent = errors.New("not a Fluent Bit event")
	errTooDeep  = errors.New("nested too deeply")
)

// isMsgpack reports whether head opens a pair, which no UTF-8 text does.
func isMsgpack(head []byte) bool { return len(head) > 0 && head[0] == pairHeader }

// readMsgpack reads a run of events. Each record is transcoded to JSON, so that one
// reader of envelopes serves both formats.
func (d *decoder) readMsgpack() {
	for len(d.in.peek(1)) > 0 {
		limit := d.limits.Record
		data := d.in.data()
		data = data[:min(len(data), limit)]
		event := transcoder{rest: data, json: d.event[:0]}
		at, isLog, err := event.readEvent(d.limits.Depth)
		d.event = event.json
		isShort := errors.Is(err, msgp.ErrShortBytes)
		if isShort && d.growEvent(limit) {
			continue
		}
		if d.in.failure() != nil {
			return
		}
		size := len(data) - len(event.rest)
		switch {
		case err == nil && !d.swallowedNext(size):
			d.openEvent(at, isLog)
			d.in.advance(size)
			continue
		case errors.Is(err, errTooDeep), isShort && len(d.in.data()) > limit:
			d.skip(TooLarge)
		default:
			d.skip(Malformed)
		}
		d.nextEvent(size)
	}
}

// growEvent is [window.grow] without the search for a line end. That would go through
// the whole window for each event that overstates its length.
func (d *decoder) growEvent(limit int) bool {
	had := len(d.in.data())
	return had <= limit && len(d.in.peek(min(2*had, limit)+1)) > had
}

// swallowedNext reports whether an event that was cut short took its missing bytes from
// the next: it then ends in the next one's first byte, or holds a marker and no event follows.
func (d *decoder) swallowedNext(size int) bool {
	data := d.in.peek(size + len(eventMarker))
	if data[1] == pairHeader && data[size-1] == pairHeader && bytes.HasPrefix(data[size:], []byte(eventMarker)) {
		return true
	}
	return len(data) > size && data[size] != pairHeader &&
		bytes.Contains(data[2:min(len(data), size+len(eventMarker))], []byte(eventMarker))
}

func (d *decoder) openEvent(at model.Time, isLog bool) {
	if !isLog {
		d.readable++
		return
	}
	if _, result := d.envelope.scan(d.event, d.limits.Depth, &d.envelopeMemory); result != jsonscan.Complete {
		d.skip(Malformed)
		return
	}
	d.open(at)
}

// nextEvent moves past a bad event, of which scanned bytes were read, to the next marker.
func (d *decoder) nextEvent(scanned int) {
	if d.in.mayRescan(scanned, d.limits.Record) {
		scanned = 0
	}
	d.in.advance(max(scanned, 1))
	for {
		// The search leaves one byte before the marker, which may be the outer pair's.
		data := d.in.peek(len(eventMarker) + 1)
		if len(data) <= len(eventMarker) {
			d.in.advance(len(data))
			return
		}
		if at := bytes.Index(data[1:], []byte(eventMarker)); at >= 0 {
			if data[at] != pairHeader {
				at++
			}
			d.in.advance(at)
			return
		}
		d.in.advance(len(data) - len(eventMarker))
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
		if errors.Is(err, errTooDeep) {
			err = errNotEvent
		}
		return parseDate(t.json), true, err
	}
	if len(t.rest) < size {
		return 0, false, msgp.ErrShortBytes
	}
	seconds, nanos := binary.BigEndian.Uint32(t.rest[2:]), binary.BigEndian.Uint32(t.rest[6:])
	t.rest = t.rest[size:]
	return unixTime(int64(seconds), int64(nanos)), seconds < groupEnd, nil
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
		return errTooDeep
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
