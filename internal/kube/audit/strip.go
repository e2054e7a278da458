package audit

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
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
