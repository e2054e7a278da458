package otlp

import (
	"errors"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// wireTag is a protobuf field's number and wire type together. As in protobuf, a known number with
// another type is an unknown field.
type wireTag uint64

const (
	varintField  = wireTag(protowire.VarintType)
	fixed64Field = wireTag(protowire.Fixed64Type)
	bytesField   = wireTag(protowire.BytesType)
)

// The fields that are read, from opentelemetry/proto/{logs,common,resource}/v1.
const (
	requestResourceLogs   = 1<<3 | bytesField
	resourceLogsResource  = 1<<3 | bytesField
	resourceLogsScopeLogs = 2<<3 | bytesField
	resourceAttributes    = 1<<3 | bytesField
	scopeLogsRecords      = 2<<3 | bytesField

	recordTime         = 1<<3 | fixed64Field
	recordSeverity     = 2<<3 | varintField
	recordSeverityText = 3<<3 | bytesField
	recordBody         = 5<<3 | bytesField
	recordAttributes   = 6<<3 | bytesField
	recordObservedTime = 11<<3 | fixed64Field

	pairKey    = 1<<3 | bytesField
	pairValue  = 2<<3 | bytesField
	listValues = 1<<3 | bytesField

	valueString = 1<<3 | bytesField
	valueBool   = 2<<3 | varintField
	valueInt    = 3<<3 | varintField
	valueDouble = 4<<3 | fixed64Field
	valueArray  = 5<<3 | bytesField
	valueMap    = 6<<3 | bytesField
	valueBytes  = 7<<3 | bytesField
)

var (
	errNoLine    = errors.New("the body is neither text nor a map")
	errWireField = errors.New("a field is damaged or cut off")
)

// wireField is one field. Its bytes point into the message.
type wireField struct {
	tag    wireTag
	bytes  []byte
	number uint64
}

// wireFields iterates over the fields of a protobuf message.
type wireFields struct {
	wireField
	rest []byte
	err  error
}

func (f *wireFields) next() bool {
	if len(f.rest) == 0 {
		return false
	}
	number, kind, size := protowire.ConsumeTag(f.rest)
	if size < 0 {
		f.err = errWireField
		return false
	}
	f.wireField, f.rest = wireField{tag: wireTag(protowire.EncodeTag(number, kind))}, f.rest[size:]
	switch kind {
	case protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(f.rest)
	case protowire.VarintType:
		f.number, size = protowire.ConsumeVarint(f.rest)
	case protowire.Fixed64Type:
		f.number, size = protowire.ConsumeFixed64(f.rest)
	case protowire.Fixed32Type:
		_, size = protowire.ConsumeFixed32(f.rest)
	default:
		size = -1 // OTLP has no groups.
	}
	if size < 0 {
		f.err = errWireField
		return false
	}
	f.rest = f.rest[size:]
	return true
}

// eachField calls read with the bytes of each field that has the tag.
func eachField(message []byte, tag wireTag, read func([]byte) error) error {
	fields := wireFields{rest: message}
	for fields.next() {
		if fields.tag != tag {
			continue
		}
		if err := read(fields.bytes); err != nil {
			return err
		}
	}
	return fields.err
}

func readKeyValue(message []byte) (key, value []byte, err error) {
	fields := wireFields{rest: message}
	for fields.next() {
		switch fields.tag {
		case pairKey:
			key = fields.bytes
		case pairValue:
			value = fields.bytes
		}
	}
	return key, value, fields.err
}

// readAnyValue returns the field that an AnyValue has set. Its tag is zero if none is.
func readAnyValue(message []byte) (value wireField, err error) {
	fields := wireFields{rest: message}
	for fields.next() {
		switch fields.tag {
		case valueString, valueBool, valueInt, valueDouble, valueArray, valueMap, valueBytes:
			value = fields.wireField
		}
	}
	return value, fields.err
}

// firstString returns an AnyValue's string, or the first string of its array, or nil.
func firstString(message []byte) []byte {
	value, _ := readAnyValue(message) // What can be read of a damaged attribute is used.
	if elements := (wireFields{rest: value.bytes}); value.tag == valueArray && elements.next() {
		value, _ = readAnyValue(elements.bytes)
	}
	if value.tag != valueString {
		return nil
	}
	return value.bytes
}

// appendAnyValue appends an AnyValue as plain JSON, keeping the order and repeated keys.
func appendAnyValue(dst, message []byte, depth int) ([]byte, error) {
	value, err := readAnyValue(message)
	if err != nil {
		return dst, err
	}
	switch value.tag {
	case valueString, valueBytes:
		return jsonscan.AppendQuoted(dst, value.bytes), nil
	case valueBool:
		return strconv.AppendBool(dst, value.number != 0), nil
	case valueInt:
		return strconv.AppendInt(dst, int64(value.number), 10), nil
	case valueDouble:
		return jsonscan.AppendFloat(dst, math.Float64frombits(value.number)), nil
	case valueArray, valueMap:
		return appendValueList(dst, value, depth)
	}
	return append(dst, "null"...), nil
}

func appendValueList(dst []byte, list wireField, depth int) ([]byte, error) {
	if depth <= 0 {
		return dst, record.ErrTooDeep
	}
	brackets := "[]"
	if list.tag == valueMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	err := eachField(list.bytes, listValues, func(element []byte) (err error) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if list.tag == valueMap {
			var key []byte
			if key, element, err = readKeyValue(element); err != nil {
				return err
			}
			dst = append(jsonscan.AppendQuoted(dst, key), ':')
		}
		dst, err = appendAnyValue(dst, element, depth-1)
		return err
	})
	return append(dst, brackets[1]), err
}
