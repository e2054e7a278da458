package wire

import "github.com/loopwatch/loopwatch/internal/model"

func (w *Writer) part(p model.Part) {
	w.Bool(p.Known)
	w.String(p.Value)
}

func (r *Reader) part() model.Part { return model.Part{Known: r.Bool(), Value: r.String()} }

// Key writes a key.
func (w *Writer) Key(key model.Key) {
	w.part(key.Namespace)
	w.String(key.Name)
}

// Key reads a key.
func (r *Reader) Key() model.Key { return model.Key{Namespace: r.part(), Name: r.String()} }

// Type writes an object's type.
func (w *Writer) Type(t model.Type) {
	w.part(t.Group)
	w.String(string(t.Kind))
	w.String(string(t.Resource))
}

// Type reads an object's type.
func (r *Reader) Type() model.Type {
	return model.Type{Group: r.part(), Kind: model.OrNull(r.String()), Resource: model.OrNull(r.String())}
}

// reference writes an object of the same cluster, or nil.
func (w *Writer) reference(object *model.Object) {
	if w.Bool(object != nil); object != nil {
		w.Type(object.Type)
		w.Key(object.Key)
	}
}

func (r *Reader) reference() *model.Object {
	if !r.Bool() {
		return nil
	}
	return &model.Object{Type: r.Type(), Key: r.Key()}
}

// Signature writes a signature.
func (w *Writer) Signature(v *model.LineSignature) {
	if !refer(w, w.signatures, v) {
		return
	}
	w.sized(func() {
		w.uint(uint64(v.Action))
		w.String(v.Operator)
		w.String(v.Controller)
		w.String(v.Logger)
		w.Type(v.Type)
		w.String(v.KindHint)
		w.String(v.Phrase)
		w.Bool(v.HasPass)
		w.uint(uint64(v.Precision))
		w.Bool(v.Joined)
	})
}

// Signature reads a signature.
func (r *Reader) Signature() *model.LineSignature {
	return referred(r, &r.signatures, func() *model.LineSignature { return shared(r, r.sharedSignatures, readSignature) })
}

func readSignature(r *Reader) *model.LineSignature {
	return model.NewLineSignature(model.LineSignature{
		Action: model.Action(r.uint()), Operator: r.String(), Controller: r.String(), Logger: r.String(),
		Type: r.Type(), KindHint: r.String(), Phrase: r.String(),
		HasPass: r.Bool(), Precision: model.Precision(r.uint()), Joined: r.Bool(),
	})
}

func (w *Writer) source(s *model.Source) {
	if !refer(w, w.sources, s) {
		return
	}
	w.sized(func() {
		for _, part := range [...]string{s.Name, s.Pod, s.Namespace, s.Container, s.Image, s.Operator} {
			w.String(part)
		}
	})
}

func (r *Reader) source() *model.Source {
	return referred(r, &r.sources, func() *model.Source { return shared(r, r.sharedSources, readSource) })
}

func readSource(r *Reader) *model.Source {
	return model.NewSource(model.Source{
		Name: r.String(), Pod: r.String(), Namespace: r.String(),
		Container: r.String(), Image: r.String(), Operator: r.String(),
	})
}
