package wire

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Which of an observation's optional parts follow.
const (
	hasOrder = 1 << iota
	hasLine
	newPass
	hasText
	hasDetail
)

// What an observation and its detail take in memory beyond their texts, roughly. A detail includes
// its share of the incident that it may become.
const observationSize, detailSize = 80, 1500

func flag(bit uint64, set bool) uint64 {
	if set {
		return bit
	}
	return 0
}

// Observations writes a run of observations, each as its difference from the one before.
func (w *Writer) Observations(observations []model.Observation) {
	w.Count(len(observations))
	before := &model.Observation{}
	for i := range observations {
		o := &observations[i]
		parts := flag(hasOrder, o.Order != int64(o.Time)) | flag(hasLine, o.Line != 0) |
			flag(newPass, o.Pass != before.Pass) |
			flag(hasText, o.Text != "") | flag(hasDetail, o.Detail != nil)
		w.uint(parts)
		w.Signature(o.Signature)
		w.source(o.Source)
		w.Int(int64(o.Time - before.Time))
		if parts&hasOrder != 0 {
			w.Int(o.Order - before.Order)
		}
		if parts&hasLine != 0 {
			w.Hash(o.Line)
		}
		if parts&newPass != 0 {
			w.Hash(o.Pass)
		}
		if parts&hasText != 0 {
			w.text(o.Text)
		}
		if parts&hasDetail != 0 {
			w.detail(o.Detail)
		}
		before = o
	}
}

// Observations reads a run of observations and appends them to dst.
func (r *Reader) Observations(dst []model.Observation) []model.Observation {
	count := r.Count()
	dst, r.size = slices.Grow(dst, count), r.size+count*observationSize
	var before model.Observation
	for ; count > 0 && r.err == nil; count-- {
		parts := r.uint()
		o := model.Observation{Signature: r.Signature(), Source: r.source(), Time: before.Time + model.Time(r.Int()), Pass: before.Pass}
		if o.Order = int64(o.Time); parts&hasOrder != 0 {
			o.Order = before.Order + r.Int()
		}
		if parts&hasLine != 0 {
			o.Line = r.Hash()
		}
		if parts&newPass != 0 {
			o.Pass = r.Hash()
		}
		if parts&hasText != 0 {
			o.Text = r.text()
		}
		if parts&hasDetail != 0 {
			o.Detail, r.size = r.detail(), r.size+detailSize
		}
		dst, before = append(dst, o), o
	}
	return dst
}

func (w *Writer) detail(d *model.Detail) {
	w.Hash(d.Echo)
	w.text(d.Error)
	w.text(d.Site)
	w.reference(d.Rejected)
	w.reference(d.Parent)
	w.write(d.Write)
	writeCBOR(w, d.Snapshot)
	w.extras(d)
}

func (r *Reader) detail() *model.Detail {
	detail := &model.Detail{
		Echo: r.Hash(), Error: r.text(), Site: r.text(), Rejected: r.reference(), Parent: r.reference(),
		Write: r.write(), Snapshot: readCBOR[model.Snapshot](r),
	}
	r.extras(detail)
	return detail
}
