package otlp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// fieldType is one of OTLP's messages, or a scalar type.
type fieldType uint8

const (
	typeUnknown fieldType = iota
	typeRequest
	typeResourceLogs
	typeResource
	typeScopeLogs
	typeRecord
	typePair
	typeValue
	typeArray
	typeMap
	typeString
	typeBytes
	typeBool
	typeInt
	typeEnum
	typeDouble
	typeTime
)

type memberKey struct {
	in  fieldType
	key string
}

type fieldSchema struct {
	tag      wireTag
	of       fieldType
	repeated bool
}

// schema lists the members that are read. All others, such as trace ids, are skipped.
var schema = map[memberKey]fieldSchema{
	{typeRequest, "resourceLogs"}:        {requestResourceLogs, typeResourceLogs, true},
	{typeResourceLogs, "resource"}:       {resourceLogsResource, typeResource, false},
	{typeResourceLogs, "scopeLogs"}:      {resourceLogsScopeLogs, typeScopeLogs, true},
	{typeResource, "attributes"}:         {resourceAttributes, typePair, true},
	{typeScopeLogs, "logRecords"}:        {scopeLogsRecords, typeRecord, true},
	{typeRecord, "timeUnixNano"}:         {recordTime, typeTime, false},
	{typeRecord, "observedTimeUnixNano"}: {recordObservedTime, typeTime, false},
	{typeRecord, "severityNumber"}:       {recordSeverity, typeEnum, false},
	{typeRecord, "severityText"}:         {recordSeverityText, typeString, false},
	{typeRecord, "body"}:                 {recordBody, typeValue, false},
	{typeRecord, "attributes"}:           {recordAttributes, typePair, true},
	{typePair, "key"}:                    {pairKey, typeString, false},
	{typePair, "value"}:                  {pairValue, typeValue, false},
	{typeValue, "stringValue"}:           {valueString, typeString, false},
	{typeValue, "boolValue"}:             {valueBool, typeBool, false},
	{typeValue, "intValue"}:              {valueInt, typeInt, false},
	{typeValue, "doubleValue"}:           {valueDouble, typeDouble, false},
	{typeValue, "arrayValue"}:            {valueArray, typeArray, false},
	{typeValue, "kvlistValue"}:           {valueMap, typeMap, false},
	{typeValue, "bytesValue"}:            {valueBytes, typeBytes, false},
	{typeArray, "values"}:                {listValues, typeValue, true},
	{typeMap, "values"}:                  {listValues, typePair, true},
}

var (
	errJSONValue      = errors.New("a value is damaged, cut off or of the wrong type")
	errNoResourceLogs = errors.New("it has no resourceLogs: other formats go to /api/v1/logs")
)

// jsonToProtobuf transcodes an export to protobuf in one pass, so that one reader serves both
// encodings. It leaves out the records that it cannot read, and calls skip for each. protojson
// does not serve: it refuses the whole batch for one bad record, or for one string that is not
// UTF-8.
func jsonToProtobuf(data []byte, depth int, skip func(record.Fault)) ([]byte, error) {
	// Each level of a value nests three messages, and the export puts six around them.
	depth = 3*depth + 6
	t := transcoder{data: data, wire: make([]byte, 0, len(data)/2), pos: jsonscan.SkipSpace(data, 0), skip: skip}
	if t.pos == len(data) {
		return nil, nil
	}
	err := t.members(typeRequest, depth)
	switch {
	case err == nil && t.sawUnknown && !t.sawKnown:
		return nil, errNoResourceLogs // Answering 200 would hide that nothing was read.
	case err == nil && jsonscan.SkipSpace(data, t.pos) < len(data):
		err = errors.New("more follows the export")
	}
	if err != nil {
		return nil, fmt.Errorf("at byte %d: %w", t.pos, err)
	}
	return t.wire, nil
}

type transcoder struct {
	data, wire           []byte
	pos                  int
	skip                 func(record.Fault)
	sawKnown, sawUnknown bool
}

// elements calls read for each element of the object or array at pos.
func (t *transcoder) elements(brackets string, read func() error) error {
	if t.pos >= len(t.data) || t.data[t.pos] != brackets[0] {
		return errJSONValue
	}
	t.pos = jsonscan.SkipSpace(t.data, t.pos+1)
	for t.pos >= len(t.data) || t.data[t.pos] != brackets[1] {
		if err := read(); err != nil {
			return err
		}
		var result jsonscan.Result
		if t.pos, result = jsonscan.ScanComma(t.data, t.pos, brackets[1]); result != jsonscan.Complete {
			return errJSONValue
		}
	}
	t.pos++
	return nil
}

func (t *transcoder) members(of fieldType, depth int) error {
	if depth <= 0 {
		return record.ErrTooDeep
	}
	return t.elements("{}", func() error {
		key, pos, result := jsonscan.ScanKey(t.data, t.pos)
		if t.pos = pos; result != jsonscan.Complete {
			return errJSONValue
		}
		field := schema[memberKey{of, string(key)}]
		t.sawKnown = t.sawKnown || field.of != typeUnknown
		switch {
		case field.of == typeUnknown, bytes.HasPrefix(t.data[pos:], []byte("null")):
			t.sawUnknown = true
			_, err := t.rawValue(depth)
			return err
		case field.of == typeRecord:
			return t.elements("[]", func() error { return t.logRecord(field, depth) })
		case field.repeated:
			return t.elements("[]", func() error { return t.field(field, depth) })
		}
		return t.field(field, depth)
	})
}

// logRecord transcodes one record. If that fails but the record's end can be found, it skips the
// record and returns no error.
func (t *transcoder) logRecord(field fieldSchema, depth int) error {
	start, written := t.pos, len(t.wire)
	err := t.field(field, depth)
	if err == nil {
		return nil
	}
	end := jsonscan.ValueEnd(t.data, start)
	if end <= start || end < t.pos {
		return err
	}
	t.pos, t.wire = end, t.wire[:written]
	t.skip(record.FaultOf(err))
	return nil
}

func (t *transcoder) rawValue(depth int) ([]byte, error) {
	start := t.pos
	end, result := jsonscan.ScanValue(t.data, start, depth)
	switch t.pos = end; result {
	case jsonscan.Complete:
		return t.data[start:end], nil
	case jsonscan.OverLimit:
		return nil, record.ErrTooDeep
	default:
		return nil, errJSONValue
	}
}

func (t *transcoder) field(field fieldSchema, depth int) (err error) {
	t.wire = protowire.AppendVarint(t.wire, uint64(field.tag))
	if field.tag&7 != bytesField {
		return t.scalar(field.of)
	}
	// The length is not known yet. A varint may be padded, so it gets a fixed five bytes.
	const lengthBytes = 5
	t.wire = append(t.wire, make([]byte, lengthBytes)...)
	start := len(t.wire)
	if field.of == typeString || field.of == typeBytes {
		err = t.scalar(field.of)
	} else {
		err = t.members(field.of, depth-1)
	}
	for i, size := 0, len(t.wire)-start; i < lengthBytes; i, size = i+1, size>>7 {
		t.wire[start-lengthBytes+i] = byte(size&0x7f) | 0x80
	}
	t.wire[start-1] &^= 0x80
	return err
}

// scalar transcodes a string, a boolean or a number. A number may be in quotes.
func (t *transcoder) scalar(of fieldType) error {
	value, err := t.rawValue(0)
	if err != nil || (of == typeString || of == typeBytes) && value[0] != '"' {
		return errJSONValue
	}
	switch text := jsonscan.Bare(value); of {
	case typeString:
		t.wire = jsonscan.AppendUnescaped(t.wire, text)
	case typeBytes:
		t.wire, err = base64.StdEncoding.AppendDecode(t.wire, jsonscan.AppendUnescaped(nil, text))
	case typeBool:
		t.wire = protowire.AppendVarint(t.wire, protowire.EncodeBool(string(text) == "true"))
	case typeInt:
		var number int64
		number, err = strconv.ParseInt(string(text), 10, 64)
		t.wire = protowire.AppendVarint(t.wire, uint64(number))
	case typeEnum:
		number, _ := strconv.ParseUint(string(text), 10, 8) // OTLP forbids a name here, but the line is still wanted.
		t.wire = protowire.AppendVarint(t.wire, number)
	case typeDouble:
		var number float64
		number, err = strconv.ParseFloat(string(text), 64)
		t.wire = protowire.AppendFixed64(t.wire, math.Float64bits(number))
	default:
		// A time that cannot be read is an unknown time, and the line still counts.
		t.wire = protowire.AppendFixed64(t.wire, uint64(timestamp.ParseEpoch(text)))
	}
	if err != nil {
		return errJSONValue
	}
	return nil
}
