package wire

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/model"
)

func (w *Writer) write(write *model.Write) {
	if w.Bool(write != nil); write == nil {
		return
	}
	for _, part := range [...]string{write.User, write.Agent, write.Pod, write.Operator} {
		w.text(part)
	}
	w.Bool(write.Creates)
	w.Bool(write.Status)
	w.String(write.Version)
}

func (r *Reader) write() *model.Write {
	if !r.Bool() {
		return nil
	}
	return &model.Write{
		Writer:  model.Writer{User: r.text(), Agent: r.text(), Pod: r.text(), Operator: r.text()},
		Creates: r.Bool(), Status: r.Bool(), Version: r.String(),
	}
}

// writeCBOR writes a value that may be nil. As CBOR, it can gain fields without a new version.
func writeCBOR[T any](w *Writer, value *T) {
	var encoded []byte
	if value != nil {
		encoded, _ = cbor.Marshal(value) // Strings, numbers and booleans always encode.
	}
	w.Bytes(encoded)
}

func readCBOR[T any](r *Reader) *T {
	encoded := r.take(r.Count())
	if len(encoded) == 0 {
		return nil
	}
	value := new(T)
	if cbor.Unmarshal(encoded, value) != nil {
		r.fail()
	}
	return value
}
