package wire

import (
	"reflect"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// detailExtras holds the parts of a [model.Detail] that few observations have. It is stored
// as CBOR, so it can gain fields without a new version. A released key must stay.
type detailExtras struct {
	Event  *model.Event  `cbor:"event,omitempty"`
	Fields []string      `cbor:"fields,omitempty"`
	Gone   bool          `cbor:"gone,omitempty"`
	Loose  bool          `cbor:"loose,omitempty"`
	Wait   time.Duration `cbor:"wait,omitempty"`

	Tentative    bool `cbor:"tentative,omitempty"`
	ElectionLock bool `cbor:"lock,omitempty"`

	Operator *model.OperatorStatus `cbor:"operator,omitempty"`
}

func (w *Writer) extras(d *model.Detail) {
	var encoded []byte
	extras := detailExtras{
		Event: d.Event, Fields: d.Fields, Gone: d.Gone, Loose: d.Loose, Wait: d.Wait, Operator: d.Operator,
		Tentative: d.Tentative, ElectionLock: d.ElectionLock,
	}
	if !reflect.ValueOf(extras).IsZero() {
		encoded, _ = cbor.Marshal(extras) // Strings, numbers and booleans always encode.
	}
	w.Bytes(encoded)
}

func (r *Reader) extras(into *model.Detail) {
	if r.version < V2 {
		return
	}
	encoded := r.take(r.Count())
	if len(encoded) == 0 {
		return
	}
	var extras detailExtras
	if cbor.Unmarshal(encoded, &extras) != nil {
		r.fail()
	}
	into.Event, into.Operator = extras.Event, extras.Operator
	into.Gone, into.Loose = extras.Gone, extras.Loose
	into.Tentative, into.ElectionLock = extras.Tentative, extras.ElectionLock
	into.Wait = extras.Wait
	into.Fields = extras.Fields
}
