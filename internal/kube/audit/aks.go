package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
)

// aksRow is a row of the Log Analytics tables AKSAudit and AKSAuditAdmin.
type aksRow struct {
	AuditID                                               string `json:"AuditId"`
	Stage, Verb, RequestURI, UserAgent                    string
	User, ImpersonatedUser, ObjectRef, ResponseStatus     dynamic
	RequestObject, ResponseObject                         dynamic
	RequestReceivedTime, StageReceivedTime, TimeGenerated timestamp
}

// dynamic is a cell that holds JSON. The az command writes it as a string, and null as "None".
type dynamic []byte

// UnmarshalJSON leaves an empty cell nil.
func (d *dynamic) UnmarshalJSON(value []byte) error {
	text := string(value)
	if value[0] == '"' {
		if err := json.Unmarshal(value, &text); err != nil {
			return err
		}
	}
	if text != "" && text != "None" && text != "null" {
		*d = dynamic(text)
	}
	return nil
}

func (d dynamic) decode(into any) error {
	if d == nil {
		return nil
	}
	return json.Unmarshal(d, into)
}

// body is nil for a body that Azure has cut, or replaced with a note that it was too big.
func (d dynamic) body() json.RawMessage {
	if !json.Valid(d) {
		return nil
	}
	return json.RawMessage(d)
}

// openAKS reads a table row. Event Hubs and storage accounts carry the event as it was.
func openAKS(record []byte) ([]byte, error) {
	if !bytes.Contains(record, []byte(`"Verb"`)) && !bytes.Contains(record, []byte(`"ObjectRef"`)) {
		return nil, nil
	}
	var row aksRow
	if json.Unmarshal(record, &row) != nil {
		return nil, ErrDamaged
	}
	if row.AuditID == "" && row.Verb == "" { // The keys are deeper in some other record.
		return nil, nil
	}
	e := event{
		AuditID: row.AuditID, Stage: row.Stage, Verb: row.Verb, RequestURI: row.RequestURI, UserAgent: row.UserAgent,
		RequestObject: row.RequestObject.body(), ResponseObject: row.ResponseObject.body(),
		Received: row.RequestReceivedTime, Staged: cmp.Or(row.StageReceivedTime, row.RequestReceivedTime, row.TimeGenerated),
	}
	err := errors.Join(row.User.decode(&e.User), row.ImpersonatedUser.decode(&e.Impersonated),
		row.ObjectRef.decode(&e.ObjectRef), row.ResponseStatus.decode(&e.ResponseStatus))
	if err != nil || e.AuditID == "" || e.Stage == "" {
		return nil, ErrDamaged
	}
	return e.encode(), nil
}
