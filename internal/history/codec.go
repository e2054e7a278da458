package history

import (
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Encode returns the ledger as it is stored.
func (l *History) Encode(w *wire.Writer) []byte {
	w.Begin()
	w.String(l.Cluster)
	w.Key(l.Key)
	w.Time(l.Arrived)
	writeAll(w, l.cast, w.Signature)
	l.head.write(w)
	writeAll(w, l.namesakes, func(n detect.Namesake) {
		w.String(n.Namespace)
		w.Type(n.Type)
		w.String(n.Operator)
	})
	writeAll(w, l.objects, func(o publishedObject) {
		w.ID(o.id)
		w.Hash(o.digest)
	})
	writeAll(w, l.incidents, func(i publishedIncident) {
		w.ID(i.id)
		w.ID(i.object)
		w.String(string(i.kind))
		w.Time(i.first)
		w.Time(i.last)
		w.Time(i.retired)
		w.Hash(i.digest)
	})
	writeAll(w, l.counted, func(c detect.ControllerCounts) {
		w.String(c.Controller)
		w.Int(c.Reconciles)
		w.Int(c.Conflicts)
	})
	writeAll(w, l.images, func(i publishedImage) {
		w.ID(i.id)
		w.Int(i.passes)
	})
	return w.Blob()
}

// Decode reads what [History.Encode] wrote.
func Decode(r *wire.Reader, blob []byte) (*History, error) {
	r.Begin(blob)
	l := &History{Cluster: r.String(), Key: r.Key(), Arrived: r.Time(), cast: readAll(r, r.Signature), head: readSegment(r)}
	l.namesakes = readAll(r, func() detect.Namesake {
		return detect.Namesake{Namespace: r.String(), Type: r.Type(), Operator: r.String()}
	})
	l.objects = readAll(r, func() publishedObject { return publishedObject{id: r.ID(), digest: r.Hash()} })
	l.incidents = readAll(r, func() publishedIncident {
		return publishedIncident{
			id: r.ID(), object: r.ID(), kind: model.IncidentType(r.String()),
			first: r.Time(), last: r.Time(), retired: r.Time(), digest: r.Hash(),
		}
	})
	l.counted = readAll(r, func() detect.ControllerCounts {
		return detect.ControllerCounts{Controller: r.String(), Counts: model.Counts{Reconciles: r.Int(), Conflicts: r.Int()}}
	})
	l.images = readAll(r, func() publishedImage { return publishedImage{id: r.ID(), passes: r.Int()} })
	return l, r.Err()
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
}

func readSegment(r *wire.Reader) Segment {
	return Segment{From: r.Time(), Until: r.Time(), State: r.Bytes(), Observations: r.Observations(nil)}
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
