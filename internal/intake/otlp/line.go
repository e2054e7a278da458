package otlp

import (
	"bytes"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// isLineField reports whether an attribute shows that the line's fields were moved out of the
// body. It leaves out keys that a pipeline may add by itself, such as namespace.
func isLineField(key []byte) bool {
	switch string(key) {
	case "level", "ts", "msg", "message", "logger", "caller", "controller", "reconcileID", "error", "err", "exception.message":
		return true
	}
	return false
}

// isShipperAttribute reports whether an attribute was added by the shipper.
func isShipperAttribute(key []byte) bool {
	switch string(key) {
	case "kubernetes", "stream", "_p", "logtag", "log.iostream", "log.record.original":
		return true
	}
	return bytes.HasPrefix(key, []byte("k8s.")) || bytes.HasPrefix(key, []byte("log.file."))
}

// rebuildLine makes a JSON line of a record whose body is only the message.
func (r *Reader) rebuildLine(rec *logRecord, message []byte) ([]byte, error) {
	line := r.buffer[:0]
	line = append(line, '{')
	hasLevel, hasMessage := false, false
	err := eachField(rec.raw, recordAttributes, func(pair []byte) error {
		key, value, err := readKeyValue(pair)
		if err != nil || isShipperAttribute(key) {
			return err
		}
		switch string(key) {
		case "level":
			hasLevel = true
		case "msg", "message":
			hasMessage = true
		case "exception.message":
			key = []byte("error")
		}
		line, err = appendAnyValue(append(jsonscan.AppendQuoted(line, key), ':'), value, r.out.Limits.Depth-1)
		line = append(line, ',')
		return err
	})
	if level := rec.level(); !hasLevel && level != "" {
		line = append(jsonscan.AppendQuoted(append(line, `"level":`...), []byte(level)), ',')
	}
	if !hasMessage {
		line = append(jsonscan.AppendQuoted(append(line, `"msg":`...), message), ',')
	}
	line[len(line)-1] = '}'
	r.buffer = line
	return line, err
}

// level names the record's severity. Each name covers four of OTLP's numbers, from 1.
func (r *logRecord) level() string {
	names := [...]string{"trace", "debug", "info", "warn", "error", "fatal"}
	if index := (r.severity - 1) / 4; index < uint64(len(names)) {
		return names[index]
	}
	return strings.ToLower(string(r.severityText))
}
