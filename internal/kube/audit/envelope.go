package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// envelopes has a row for each form in which audit events arrive. The first row that
// opens a record wins. Each row costs one search of every JSON log line.
var envelopes = []envelope{
	newEnvelope("auditID", openPlain),
	newEnvelope("protoPayload", openGKE),
	newEnvelope("AuditId", openAKS),
}

// ErrDamaged is the error for an audit record that cannot be read.
var ErrDamaged = errors.New("the audit event is damaged or cut off")

// opener returns what a record holds in the API server's own form, which is one Event or
// an EventList. It returns nil for a record that turns out to be something else.
type opener func(record []byte) (events []byte, err error)

type envelope struct {
	key  string
	open opener
	// before and from are the quoted key, cut at its first capital letter. Capitals are
	// rare in log lines, so a search that starts at one is several times faster.
	before, from []byte
}

// newEnvelope takes a top-level JSON key that every such record has and few others do.
func newEnvelope(key string, open opener) envelope {
	quoted := `"` + key + `"`
	capital := max(strings.IndexFunc(quoted, unicode.IsUpper), 1)
	return envelope{key: key, open: open, before: []byte(quoted[:capital]), from: []byte(quoted[capital:])}
}

func (e *envelope) keyOccursIn(text []byte) bool {
	for pos := 0; ; pos++ {
		next := bytes.Index(text[pos:], e.from)
		if next < 0 {
			return false
		}
		if pos += next; bytes.HasSuffix(text[:pos], e.before) {
			return true
		}
	}
}

// Find returns the audit events in a record, in the form that [Stream.Read] and [Stream.Strip] take,
// or nil if it is any other record. The result may point into the record.
func Find(record []byte) (events []byte, err error) {
	if len(record) == 0 || record[0] != '{' {
		return nil, nil
	}
	for i := range envelopes {
		if e := &envelopes[i]; e.keyOccursIn(record) {
			if events, err = e.open(record); events != nil || err != nil {
				return events, err
			}
		}
	}
	return nil, nil
}

// IsEnvelopeKey reports whether a top-level JSON key marks an audit record. Such a record
// may also have a kind and metadata, and must not be taken for a Kubernetes object.
func IsEnvelopeKey(key []byte) bool {
	for i := range envelopes {
		if envelopes[i].key == string(key) {
			return true
		}
	}
	return false
}

// openPlain recognises what the API server writes: an Event from its log backend, or an
// EventList from its webhook backend.
func openPlain(record []byte) ([]byte, error) {
	if isEvent(record) {
		return record, nil
	}
	for item := range jsonscan.Array(itemsOf(record)) {
		if isEvent(item) {
			return record, nil
		}
	}
	if bytes.Contains(record, []byte(`"stage":`)) && !json.Valid(record) {
		return nil, ErrDamaged
	}
	return nil, nil
}

// isEvent tells an event from a log line that only mentions an audit ID. An event whose
// ID or stage is blank still counts if it has a body, so that the body is never sent on.
func isEvent(object []byte) bool {
	var id, stage []byte
	for members := jsonscan.Object(object); members.Next(); {
		switch string(members.Key) {
		case "auditID":
			id = members.Value
		case "stage":
			stage = members.Value
		}
		if isFilledString(id) && isFilledString(stage) {
			return true
		}
	}
	return id != nil && stage != nil && bytes.Contains(object, []byte(`Object":`))
}

func isFilledString(value []byte) bool { return len(value) > len(`""`) && value[0] == '"' }

// itemsOf returns the items of an EventList, or nil.
func itemsOf(object []byte) []byte {
	for members := jsonscan.Object(object); members.Next(); {
		if string(members.Key) == "items" {
			return members.Value
		}
	}
	return nil
}
