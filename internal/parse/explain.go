package parse

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// Explanation tells how one record was read. Its strings are valid UTF-8 and of bounded
// length, but are text from a log: escape them for a terminal.
type Explanation struct {
	// Number is the record's position in its input.
	Number int64
	Source *model.Source
	Text   string
	// Format is the encoder that wrote the line, or empty if none is known.
	Format string
	Time   model.Time
	// Object is what the line is about, or nil. A line may have Targets and no Object.
	Object *model.Object
	// Controller is the value of the controller key, or else the logger's name. Pass is the
	// pass id.
	Controller, Pass string
	// Action is what happened to Object.
	Action model.Action
	// Targets are the objects whose writes were rejected.
	Targets []model.Object
	// Site is set for a line of a stack trace that gave a call site.
	Site string
	// Ignored says why the record gave nothing. It is empty for one that was used.
	Ignored string
}

// explanation returns an Explanation with the fields that every record has.
func explanation(record *intake.Record) Explanation {
	return Explanation{Number: record.Number, Source: record.Source, Text: excerpt(record.Text, model.MaxText)}
}

func (p *Parser) explainFrame(record *intake.Record, site string) {
	e := explanation(record)
	if e.Site = site; site == "" {
		e.Ignored = "part of a stack trace"
	}
	p.options.Explain(e)
}

func (p *Parser) explainLine(record *intake.Record, at model.Time) {
	l, e := &p.line, explanation(record)
	e.Format, e.Time, e.Targets = l.Format.String(), at, p.rejected
	controller := l.value(RoleController)
	if controller == nil {
		controller = ownLogger(l.Logger)
	}
	e.Controller, e.Pass = clean(controller, model.MaxName), clean(l.passID(), model.MaxName)
	switch object := &l.object; {
	case object.name != nil:
		kind := object.kind
		if kind == nil {
			kind = object.hint
		}
		e.Action, e.Object = l.action, &model.Object{
			Type: model.Type{Group: part(object.group), Kind: model.OrNull(clean(kind, model.MaxName))},
			Key:  model.Key{Namespace: part(object.namespace), Name: string(object.name)},
		}
	case len(e.Targets) > 0:
	case l.sign != "" || isCrash(record.Text):
		e.Action, e.Object = model.ActionSign, &model.Object{Type: model.Type{Kind: model.OperatorKind}, Key: record.Source.Workload().Key()}
	case conflict.Index(record.Text) >= 0:
		e.Ignored = "a conflict whose target cannot be read"
	case !l.Format.Known():
		e.Ignored = "no known format, and names no object"
	default:
		e.Ignored = "names no object"
	}
	p.options.Explain(e)
}
