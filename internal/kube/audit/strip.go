package audit

import (
	"encoding/json"
	"errors"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// Strip returns one event with only what [Read] uses, so that it can be sent or shown:
// a body is cut down to a snapshot, and a message stays only on a conflict.
func Strip(text []byte) ([]byte, error) {
	var hasID, hasStage bool
	kept := append(make([]byte, 0, min(len(text), 1024)), '{')
	for members := jsonscan.Object(text); members.Next(); {
		value := members.Value
		switch string(members.Key) {
		case "auditID":
			hasID = true
		case "stage":
			hasStage = true
		case "verb", "requestURI", "userAgent", "user", "objectRef", "requestReceivedTimestamp", "stageTimestamp":
		case "responseStatus":
			value = stripStatus(value)
		case "requestObject", "responseObject":
			value = stripBody(value)
		default:
			continue
		}
		if value != nil {
			kept = append(append(append(append(append(kept, '"'), members.Key...), `":`...), value...), ',')
		}
	}
	if !hasID || !hasStage {
		return nil, ErrNotAudit
	}
	if !json.Valid(text) {
		return nil, errors.New("read an audit event: it is not valid JSON")
	}
	kept[len(kept)-1] = '}'
	return kept, nil
}

// stripStatus drops the message of a refusal, which may quote the value that was refused.
func stripStatus(text []byte) []byte {
	var given struct {
		Code    json.Number // A shipper's transform may have made it 409.0 or "409".
		Message string
	}
	if json.Unmarshal(text, &given) != nil {
		return nil
	}
	code, _ := given.Code.Float64() // Zero if it is absent.
	s := status{Code: int(code), Message: given.Message}
	if s.Message != "" && !s.saysStale() {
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

func reduce(object []byte) (snapshot.Record, error) {
	if snapshot.IsLine(object) {
		return snapshot.ReadLine(object)
	}
	return snapshot.Reduce(object)
}
