package parse

import (
	"cmp"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/kube/event"
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// takeCluster takes a snapshot or audit events, and reports whether the record is either.
func (p *Parser) takeCluster(record *intake.Record) bool {
	var (
		format  string
		objects []*model.Object
		last    model.Time
		err     error
	)
	// What a pod logs cannot speak for the scan.
	mayBeScan := record.Source.Pod == ""
	switch {
	case snapshot.IsLine(record.Text):
		var object snapshot.Record
		if object, err = snapshot.ReadLine(record.Text); err == nil {
			var at model.Time
			if object.Snapshot.Live {
				at = record.Time // Zero unless the sender says when the watch saw it.
			}
			if object.Event == nil {
				objects = append(objects, p.addSnapshot(record, object, at))
			} else if last = object.Event.Last; event.Matters(object.Event, object.Type) {
				objects = append(objects, p.addEvent(record, object, at))
			}
		}
		format = model.FormatSnapshot
	case mayBeScan && heartbeat.IsLine(record.Text):
		format = model.FormatHeartbeat
		last, err = p.addHeartbeat(record)
	case mayBeScan && operator.IsLine(record.Text):
		p.takeOperator(record)
		return true
	case record.Audit:
		var reading audit.Reading
		reading, err = p.audit.Read(record.Text)
		for range reading.Damaged {
			p.Skip(intake.Malformed)
		}
		if err != nil {
			return true
		}
		for _, change := range reading.Changes {
			objects = append(objects, p.addChange(record, change))
		}
		format, last = model.FormatAudit, reading.Last
	default:
		return false
	}
	if err != nil {
		p.Skip(intake.Malformed)
		return true
	}
	p.countCluster(record, format, objects, last)
	return true
}

func (p *Parser) countCluster(record *intake.Record, format string, objects []*model.Object, last model.Time) {
	s := p.streamOf(record.Source)
	s.Lines++
	s.Understood++
	s.CountFormat(format, 1)
	s.LastLine = max(s.LastLine, last)
	used := len(objects) > 0 && objects[0] != nil
	if used {
		s.Used++
		p.outcomes.Used++
	} else {
		p.outcomes.Ignored++
	}
	if p.options.Explain == nil {
		return
	}
	e := Explanation{Number: record.Number, Source: record.Source, Format: format, Time: last, Ignored: "changes no object that is followed"}
	if used {
		observations := p.entryOf(objects[0].Key).Observations
		latest := observations[len(observations)-1]
		e.Object, e.Action, e.Text, e.Ignored = objects[0], latest.Signature.Action, latest.Text, ""
	}
	p.options.Explain(e)
}

// addChange adds an audited change, and the state that it left if the event shows that.
func (p *Parser) addChange(record *intake.Record, change audit.Change) *model.Object {
	write := change.Write
	for _, text := range []*string{&write.User, &write.Agent, &write.Pod, &write.Operator, &write.Version} {
		*text = clean([]byte(*text), model.MaxName)
	}
	observation := model.Observation{
		Time: change.Time, Order: int64(change.Time), Line: xxhash.Sum64String(change.ID), Source: record.Source,
		Detail: &model.Detail{Write: &write, Fields: change.Fields, Error: clean([]byte(change.Error), model.MaxError)},
	}
	operator := ""
	if change.Action == model.ActionRejection {
		operator = write.Workload().Name
	}
	if change.Action != model.ActionWrite && change.Body != nil {
		observation.Detail.Snapshot = &change.Body.Snapshot
	}
	if change.Action != model.ActionWrite || p.options.Explain != nil {
		observation.Text = clean([]byte(change.Describe()), model.MaxText)
	}
	object := p.addObservation(signatureParts{action: change.Action, operator: operator}, change.Type, change.Key, observation)
	if object != nil && change.Action == model.ActionWrite && change.Body != nil {
		change.Body.Key = change.Key
		p.addSnapshot(record, *change.Body, change.Answered)
	}
	return object
}

// addSnapshot adds an object's state. If neither at nor the object has a time, it is dated when it arrives.
func (p *Parser) addSnapshot(record *intake.Record, object snapshot.Record, at model.Time) *model.Object {
	action, order := model.ActionSnapshot, int64(at)
	if object.Deleted {
		action = model.ActionDeleted
	}
	taken := object.Taken
	object.Taken = 0 // It is no part of the identity.
	line := xxhash.Sum64(object.Line())
	if at == 0 {
		// An object may return to an earlier state. The record's number keeps that from looking
		// like a repeat, and makes the last state count.
		order = record.Number
		line += uint64(order) //nolint:gosec // Any number will do in a hash.
	}
	parts := signatureParts{action: action, phrase: []byte(object.Snapshot.StatusManager())}
	return p.addObservation(parts, object.Type, object.Key, model.Observation{
		Time: cmp.Or(at, taken), Order: order, Line: line, Source: record.Source,
		Text: bounded([]byte(object.Describe()), model.MaxText), Detail: &model.Detail{Snapshot: &object.Snapshot},
	})
}

// addEvent adds an Event, which is dated as a snapshot is. It comes before the snapshots of its
// instant, whichever file was read first.
func (p *Parser) addEvent(record *intake.Record, about snapshot.Record, at model.Time) *model.Object {
	taken := about.Taken
	about.Taken = 0 // It is no part of the identity.
	return p.addObservation(signatureParts{action: model.ActionEvent}, about.Type, about.Key, model.Observation{
		Time: cmp.Or(at, taken), Order: -1, Line: xxhash.Sum64(about.Line()), Source: record.Source,
		Text: bounded([]byte(about.Describe()), model.MaxText), Detail: &model.Detail{Event: about.Event},
	})
}

// addObservation adds an observation to an object's entry. It returns nil, and adds nothing, if
// the name or the namespace is not valid.
func (p *Parser) addObservation(parts signatureParts, t model.Type, key model.Key, observation model.Observation) *model.Object {
	if !isName([]byte(key.Name)) || key.Namespace.Value != "" && !isNamespace([]byte(key.Namespace.Value)) {
		return nil
	}
	parts.group, parts.kind, parts.resource = partBytes(t.Group), []byte(t.Kind), []byte(t.Resource)
	observation.Signature = p.signatures.get(&parts).LineSignature
	entry := p.entryOf(key)
	p.batch.add(entry, &observation)
	return &model.Object{Type: observation.Signature.Type, Key: entry.Key}
}

func (p *Parser) entryOf(key model.Key) *keyEntry {
	return p.batch.entry(partBytes(key.Namespace), []byte(key.Name))
}

func partBytes(part model.Part) []byte {
	if !part.Known {
		return nil
	}
	return append([]byte{}, part.Value...)
}
