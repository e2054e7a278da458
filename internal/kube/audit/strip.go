package audit

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// These stand in for an event that cannot be read, alone and in a list. They have none of its
// content, and a server counts them as malformed, as [Stream.Read] would have counted the event.
const (
	damagedEvent = `{"auditID":"","stage":`
	damagedItem  = `{"auditID":"-","stage":"-"}`
)

// Strip cuts what [Find] returned down to what [Stream.Read] uses, so that it is safe to send.
// A body becomes a snapshot, and only a conflict keeps its message. Servers of every
// release read the result.
func (s *Stream) Strip(events []byte) []byte {
	if stripped := stripMetadata(events); stripped != nil {
		return stripped
	}
	var items [][]byte
	for e := range decode(events) {
		if e == nil {
			items = append(items, []byte(damagedItem))
		} else {
			items = append(items, s.stripped(*e).encode())
		}
	}
	switch {
	case len(items) > 1:
		return slices.Concat([]byte(`{"items":[`), bytes.Join(items, []byte(",")), []byte("]}"))
	case string(items[0]) == damagedItem:
		return []byte(damagedEvent)
	}
	return items[0]
}

// stripMetadata strips an event that has no body and no message, or returns nil. Most events are
// such, and copying their members takes a third of the time of decoding them.
func stripMetadata(text []byte) []byte {
	if !isEvent(text) || bytes.Contains(text, []byte(`Object"`)) || bytes.Contains(text, []byte(`"message"`)) ||
		bytes.Contains(text, []byte(`"details"`)) || !json.Valid(text) {
		return nil
	}
	return keepMembers(text, func(key []byte) bool {
		switch string(key) {
		case "auditID", "stage", "verb", "requestURI", "userAgent", "user", "impersonatedUser", "objectRef", "responseStatus",
			"loopwatchFields", "requestReceivedTimestamp", "stageTimestamp":
			return true
		}
		return false
	})
}

// keepMembers copies a JSON object with only some of its members.
func keepMembers(object []byte, keep func(key []byte) bool) []byte {
	kept := append(make([]byte, 0, len(object)), '{')
	for members := jsonscan.Object(object); members.Next(); {
		if keep(members.Key) {
			kept = append(append(append(kept, '"'), members.Key...), `":`...)
			kept = append(append(kept, members.Value...), ',')
		}
	}
	return append(bytes.TrimSuffix(kept, []byte(",")), '}')
}

func (s *Stream) stripped(e event) *event {
	if e.isDryRun() {
		e.RequestURI = dryRunQuery // The body that may have said so is dropped.
	}
	c, _ := s.change(&e)
	e.Fields, e.RequestObject, e.ResponseObject = c.Fields, nil, nil
	switch {
	case c.Body == nil:
	case c.Action == model.ActionRejection:
		e.RequestObject = c.Body.Line()
	default:
		e.ResponseObject = c.Body.Line()
	}
	// The message of a refusal may quote the value that was refused.
	if answer := &e.ResponseStatus; answer.Message != "" && !answer.reportsStaleVersion() {
		answer.Message = "(left out)"
	}
	return &e
}
