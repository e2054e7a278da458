package audit

import (
	"bytes"
	"encoding/json"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// damagedEvent stands in for events that cannot be stripped. It has none of their
// content, and a server counts it as malformed, as [Stream.Read] would have counted them.
const damagedEvent = `{"auditID":"","stage":`

// Strip cuts what [Find] returned down to what [Stream.Read] uses, so that it is safe to send.
// A body becomes a snapshot, and only a conflict keeps its message. Servers of every
// release read the result.
func (s *Stream) Strip(events []byte) []byte {
	if !json.Valid(events) {
		return []byte(damagedEvent)
	}
	stripped := make([]byte, 0, min(len(events), 1024))
	if isEvent(events) {
		return s.appendStripped(stripped, events)
	}
	stripped = append(stripped, `{"items":[`...)
	for item := range jsonscan.Array(itemsOf(events)) {
		stripped = append(s.appendStripped(stripped, item), ',')
	}
	return append(bytes.TrimSuffix(stripped, []byte(",")), "]}"...)
}

func (s *Stream) appendStripped(dst, event []byte) []byte {
	dst = append(dst, '{')
	if bytes.Contains(event, []byte(`Object"`)) || bytes.Contains(event, []byte(fieldsKey)) {
		dst = s.appendFields(dst, event)
	}
	for members := jsonscan.Object(event); members.Next(); {
		value := members.Value
		switch string(members.Key) {
		case "auditID", "stage", "verb", "requestURI", "userAgent", "user", "objectRef", "requestReceivedTimestamp", "stageTimestamp":
		case "responseStatus":
			value = stripStatus(value)
		case "requestObject", "responseObject":
			value = stripBody(value)
		default:
			continue
		}
		if value != nil {
			dst = append(append(append(dst, '"'), members.Key...), `":`...)
			dst = append(append(dst, value...), ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}')
}

// stripStatus drops the message of a refusal, which may quote the value that was refused.
func stripStatus(text []byte) []byte {
	var s status
	if json.Unmarshal(text, &s) != nil {
		return nil
	}
	if s.Message != "" && !s.reportsStaleVersion() {
		s.Message = "(left out)"
	}
	stripped, _ := json.Marshal(s) // A number and a string always encode.
	return stripped
}

func stripBody(object []byte) []byte {
	record, err := reduce(object)
	if err != nil {
		return nil
	}
	return record.Line()
}
