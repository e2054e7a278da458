package history

import (
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Encode returns the history as it is stored.
func (h *History) Encode(w *wire.Writer) []byte {
	w.Begin()
	w.String(h.Cluster)
	w.Key(h.Key)
	w.Time(h.Arrived)
	writeAll(w, h.signatures, w.Signature)
	h.head.write(w)
	writeAll(w, h.candidates, func(n identity.NamespaceCandidate) {
		w.String(n.Namespace)
		w.Type(n.Type)
		w.String(n.Operator)
	})
	writeAll(w, h.objects, func(o publishedObject) {
		w.ID(o.id)
		w.Hash(o.digest)
		w.Hash(o.description)
	})
	writeAll(w, h.incidents, func(i publishedIncident) {
		w.ID(i.id)
		w.ID(i.object)
		w.String(string(i.kind))
		w.Time(i.first)
		w.Time(i.last)
		w.Time(i.retired)
		w.Hash(i.digest)
	})
	writeAll(w, h.counted, func(c detect.ControllerCounts) {
		w.String(c.Controller)
		w.Int(c.Reconciles)
		w.Int(c.Conflicts)
	})
	writeAll(w, h.images, func(i publishedImage) {
		w.ID(i.id)
		w.Int(i.passes)
	})
	if w.Bool(h.outdated != nil); h.outdated != nil {
		w.Time(h.outdated.after)
		w.Time(h.outdated.rewriteAt)
	}
	return w.Blob()
}

// Decode reads what [History.Encode] wrote.
func Decode(r *wire.Reader, blob []byte) (*History, error) {
	r.Begin(blob)
	h := &History{Cluster: r.String(), Key: r.Key(), Arrived: r.Time(), signatures: readAll(r, r.Signature), head: readSegment(r)}
	h.candidates = readAll(r, func() identity.NamespaceCandidate {
		return identity.NamespaceCandidate{Namespace: r.String(), Type: r.Type(), Operator: r.String()}
	})
	h.objects = readAll(r, func() publishedObject {
		o := publishedObject{id: r.ID(), digest: r.Hash()}
		if r.Version() >= wire.V5 {
			o.description = r.Hash()
		}
		return o
	})
	h.incidents = readAll(r, func() publishedIncident {
		return publishedIncident{
			id: r.ID(), object: r.ID(), kind: model.IncidentType(r.String()),
			first: r.Time(), last: r.Time(), retired: r.Time(), digest: r.Hash(),
		}
	})
	h.counted = readAll(r, func() detect.ControllerCounts {
		return detect.ControllerCounts{Controller: r.String(), Counts: model.Counts{Reconciles: r.Int(), Conflicts: r.Int()}}
	})
	h.images = readAll(r, func() publishedImage { return publishedImage{id: r.ID(), passes: r.Int()} })
	if r.Version() >= wire.V5 && r.Bool() {
		h.outdated = &outdatedCheckpoints{after: r.Time(), rewriteAt: r.Time()}
	}
	return h, r.Err()
}

// Encode returns the segment as it is stored.
func (s *Segment) Encode(w *wire.Writer) []byte {
	w.Begin()
	s.write(w)
	return w.Blob()
}

// DecodeSegment reads what [Segment.Encode] wrote.
func DecodeSegment(r *wire.Reader, blob []byte) (*Segment, error) {
	r.Begin(blob)
	segment := readSegment(r)
	return &segment, r.Err()
}

func (s *Segment) write(w *wire.Writer) {
	w.Time(s.From)
	w.Time(s.Until)
	w.Bytes(s.State)
	w.Observations(s.Observations)
	w.Int(int64(s.part))
	w.Int(int64(s.nextPart))
}

func readSegment(r *wire.Reader) Segment {
	s := Segment{From: r.Time(), Until: r.Time(), State: r.Bytes(), Observations: r.Observations(nil)}
	if r.Version() >= wire.V5 {
		s.part, s.nextPart = model.Time(r.Int()), model.Time(r.Int())
	}
	return s
}

func writeAll[T any](w *wire.Writer, items []T, write func(T)) {
	w.Count(len(items))
	for _, item := range items {
		write(item)
	}
}

func readAll[T any](r *wire.Reader, read func() T) []T {
	items := make([]T, r.Count())
	for i := range items {
		items[i] = read()
	}
	return items
}
