package audit

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// decode iterates over an Event or the items of an EventList. It yields nil for an event that cannot
// be read, and a delete for each object that a deletecollection lists.
func decode(text []byte) iter.Seq[*event] {
	return func(yield func(*event) bool) {
		var items [][]byte
		if !isEvent(text) {
			items = slices.Collect(jsonscan.Array(itemsOf(text)))
		}
		if len(items) == 0 {
			items = [][]byte{text}
		}
		for _, item := range items {
			e := decodeEvent(item)
			if !yield(e) || e != nil && !e.yieldDeletes(yield) {
				return
			}
		}
	}
}

func decodeEvent(text []byte) *event {
	e := new(event)
	err := json.Unmarshal(text, e)
	// A member of an unexpected type does not spoil the others.
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mismatch {
		return nil
	}
	if e.Verb = strings.ToLower(e.Verb); !e.isWhole() {
		return nil
	}
	return e
}

// isWhole reports whether the event says enough to tell whether it changed an object.
func (e *event) isWhole() bool {
	if e.AuditID == "" || e.Verb == "" || e.answered() == 0 {
		return false
	}
	if e.Stage != stageComplete {
		return e.Stage == "RequestReceived" || e.Stage == stageStarted || e.Stage == "Panic"
	}
	// A request for a path such as /healthz has the HTTP method for its verb, and no objectRef.
	isForResource := e.ObjectRef.Resource != "" || e.RequestURI == "" || strings.HasPrefix(e.RequestURI, "/api")
	if !isForResource || !e.writes() && !e.deletes() {
		return true
	}
	return e.ObjectRef.Resource != "" && e.ResponseStatus.Code > 0
}

// yieldDeletes yields a delete for each object in the response to a deletecollection. Nothing else
// in the event names them.
func (e *event) yieldDeletes(yield func(*event) bool) bool {
	if e.Verb != "deletecollection" || !e.succeeded() || e.isDryRun() {
		return true
	}
	for item := range jsonscan.Array(itemsOf(e.ResponseObject)) {
		var object struct {
			Metadata struct {
				Namespace  string   `json:"namespace"`
				Name       string   `json:"name"`
				Finalizers []string `json:"finalizers"`
			} `json:"metadata"`
		}
		// The list shows objects as they were before. One that has a finalizer is still there, and
		// the write that removes it is not marked, so its end is left to other evidence.
		if json.Unmarshal(item, &object) != nil || len(object.Metadata.Finalizers) > 0 {
			continue
		}
		one := *e
		one.Verb, one.RequestObject, one.ResponseObject = "delete", nil, nil
		one.ObjectRef.Namespace, one.ObjectRef.Name = object.Metadata.Namespace, object.Metadata.Name
		if !yield(&one) {
			return false
		}
	}
	return true
}
