package logline

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// bareEvent is a Kubernetes Event with no other layout around it.
var bareEvent = Format{name: "event"}

// readEvent recognises the ways in which client-go and controller-runtime log a Kubernetes
// Event, in any layout. It gives them all the same fields, and the Event's own message.
func (e *Entry) readEvent() {
	if rest, found := bytes.CutPrefix(e.Message, []byte("Event(v1.ObjectReference{")); found {
		e.readEventText(rest)
		return
	}
	e.IsEvent = string(e.Logger) == "events" || bytes.HasSuffix(e.Logger, []byte("manager.events")) ||
		string(e.Message) == "Event occurred"
	if !e.IsEvent {
		return
	}
	if string(e.Message) == "Normal" || string(e.Message) == "Warning" {
		e.add([]byte("type"), e.asJSON(e.Message))
	}
	if message := e.Field("message"); message != nil {
		e.Message = e.Text(message)
	}
}

// readEventText reads `Kind:"Kite", Name:"red"}): type: 'Normal' reason: 'Flown' text`.
func (e *Entry) readEventText(text []byte) {
	reference, rest, found := bytes.Cut(text, []byte("}): type: '"))
	if !found {
		return
	}
	start := len(e.unescaped)
	e.unescaped = append(e.unescaped, '{')
	for member := range bytes.SplitSeq(reference, []byte(", ")) {
		if key, value, _ := bytes.Cut(member, []byte(":")); len(value) > 0 && jsonscan.ValueEnd(value, 0) == len(value) {
			e.unescaped = append(append(append(appendQuoted(e.unescaped, key), ':'), value...), ',')
		}
	}
	e.unescaped = append(e.unescaped, '}')
	e.add([]byte("object"), e.unescaped[start:])

	severity, rest, _ := bytes.Cut(rest, []byte("' reason: '"))
	reason, rest, _ := bytes.Cut(rest, []byte("'"))
	e.add([]byte("type"), e.asJSON(severity))
	e.add([]byte("reason"), e.asJSON(reason))
	e.IsEvent, e.Message = true, skipBlanks(rest)
	if !e.Format.Known() {
		e.Format = bareEvent
	}
}
