package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// runGap is the quiet that ends a run.
	runGap = 2 * time.Minute
	// maxRuns bounds the fields followed in one object. One that only one manager has
	// changed gives up its place after runGrace.
	maxRuns  = 64
	runGrace = 10 * time.Second

	// unnamed stands for whoever only removed a field, which leaves no trace in managedFields.
	unnamed = "an unnamed writer"
	// minFlips is there and back. It takes more to blame an unnamed writer, who may be the
	// field's own manager tidying up.
	minFlips, minUnnamedFlips = 2, 10
)

// history is what is remembered of one object.
type history struct {
	object model.Object
	uid    string
	leaves []leaf // By path.
	// written is the latest time in managedFields.
	written model.Time
	runs    []run
}

// run is the recent changes to one field.
type run struct {
	path   uint64
	writer string
	status bool
	model.Flip
}

func (h *history) weight() int { return objectWeight + cap(h.leaves) + runWeight*cap(h.runs) }

// advance takes the next version, and returns the longest run that is a flip.
func (h *history) advance(v *version) *model.Flip {
	now := v.latest().time
	h.runs = slices.DeleteFunc(h.runs, func(r run) bool { return now.Sub(r.Last) > runGap })
	leaves := v.leaves()
	if h.leaves != nil && h.uid == v.uid {
		h.compare(v, leaves)
	} else {
		h.runs = nil
	}
	h.uid, h.leaves, h.written = v.uid, leaves, max(h.written, now)
	return h.longest()
}

func (h *history) compare(v *version, leaves []leaf) {
	// author is who made this version, as far as it shows.
	var author *owner
	v.walk(func(path fieldPath, l leaf) {
		if at, known := findLeaf(h.leaves, l.path); known && h.leaves[at] == l {
			return
		}
		writer := v.ownerOf(path)
		if writer == nil {
			return
		}
		if author == nil || writer.time > author.time {
			author = writer
		}
		if r := h.runOf(l.path, writer.time); r != nil {
			r.Field, r.status = path.String(), path[0].name == "status"
			r.changed(writer.name, writer.time)
		}
	})
	latest := v.latest()
	if author == nil && latest.time > h.written {
		author = &latest
	}
	for i := range h.runs {
		r := &h.runs[i]
		_, was := findLeaf(h.leaves, r.path)
		_, is := findLeaf(leaves, r.path)
		switch {
		case !was || is:
		case author != nil:
			r.changed(author.name, author.time)
		case !r.status: // Controllers clear their own status all the time.
			r.changed(cmp.Or(r.rival(), unnamed), max(latest.time, r.Last))
		}
	}
}

// runOf returns nil when there is no room for another field.
func (h *history) runOf(path uint64, now model.Time) *run {
	if at := slices.IndexFunc(h.runs, func(r run) bool { return r.path == path }); at >= 0 {
		return &h.runs[at]
	}
	if len(h.runs) == maxRuns {
		h.runs = slices.DeleteFunc(h.runs, func(r run) bool { return r.Count == 0 && now.Sub(r.Last) > runGrace })
	}
	if len(h.runs) == maxRuns {
		return nil
	}
	h.runs = append(h.runs, run{path: path})
	return &h.runs[len(h.runs)-1]
}

// rival is the manager whose turn it is, if the field has changed hands.
func (r *run) rival() string {
	if r.Managers[0] == r.writer {
		return r.Managers[1]
	}
	return r.Managers[0]
}

func (r *run) changed(writer string, at model.Time) {
	switch {
	case r.writer == "" || writer == r.writer && r.Count == 0:
		r.Last = at
	case writer == r.writer:
	case writer == r.rival():
		r.Count, r.Last = r.Count+1, max(r.Last, at)
	default:
		r.Managers = [2]string{min(r.writer, writer), max(r.writer, writer)}
		r.Count, r.First, r.Last = 1, at, at
	}
	r.writer = writer
}

func (h *history) longest() (flip *model.Flip) {
	for _, r := range h.runs {
		enough := r.Count >= minUnnamedFlips || r.Count >= minFlips && !slices.Contains(r.Managers[:], unnamed)
		if enough && (flip == nil || r.Count > flip.Count) {
			flip = &r.Flip
		}
	}
	return flip
}
