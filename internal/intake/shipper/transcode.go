package shipper

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// transcoder turns the msgpack in rest into JSON, keeping the order and repeated keys.
type transcoder struct {
	rest, json []byte
}

// readHeader reads [[time, metadata], record] or [time, record] up to the record.
func (t *transcoder) readHeader(depth int) (at model.Time, isLog bool, err error) {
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
	return at, isLog, nil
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
	readCount, brackets := msgp.ReadArrayHeaderBytes, "[]"
	if isMap {
		readCount, brackets = msgp.ReadMapHeaderBytes, "{}"
	}
	count, rest, err := readCount(t.rest)
	if err != nil {
		return err
	}
	t.rest, t.json = rest, append(t.json, brackets[0])
	for i := range count {
		if i > 0 {
			t.json = append(t.json, ',')
		}
		if isMap {
			key, err := t.text()
			if err != nil {
				return err
			}
			t.json = append(jsonscan.AppendQuoted(t.json, key), ':')
		}
		if err := t.value(depth - 1); err != nil {
			return err
		}
	}
	t.json = append(t.json, brackets[1])
	return nil
}

// text reads a string or binary data, and writes nothing.
func (t *transcoder) text() ([]byte, error) {
	text, rest, err := msgp.ReadMapKeyZC(t.rest) // It takes either type.
	if err == nil {
		t.rest = rest
	}
	return text, err
}

func (t *transcoder) scalar(kind msgp.Type) ([]byte, error) {
	switch kind {
	case msgp.StrType, msgp.BinType:
		text, err := t.text()
		t.json = jsonscan.AppendQuoted(t.json, text)
		return t.rest, err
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
