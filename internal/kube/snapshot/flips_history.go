package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// maxQuiet is how long a field may stay unchanged before its changes are forgotten.
	maxQuiet = 2 * time.Minute
	// maxFields bounds the fields that are followed in one object. When there is no room, a field
	// that only one manager has changed is dropped after singleManagerGrace.
	maxFields          = 64
	singleManagerGrace = 10 * time.Second

	// unnamed stands for a writer that only removed a field, which managedFields does not record.
	unnamed = "an unnamed writer"
	// minFlips is how often a field must change hands to be reported. An unnamed writer needs
	// more, because it may be the field's own manager cleaning up.
	minFlips, minUnnamedFlips = 2, 10
)

// objectHistory is what is remembered of one object.
type objectHistory struct {
	object model.Object
	uid    string
	leaves []leaf // sorted by path
	// written is the latest time in managedFields.
	written model.Time
	fields  []fieldChanges
	churn   []fieldChurn
	writes  writeTally
}

// fieldChanges holds the recent changes to one field.
type fieldChanges struct {
	path   uint64
	writer string
	status bool
	model.Flip
}

func (h *objectHistory) weight() int {
	return objectWeight + cap(h.leaves) + fieldWeight*(cap(h.fields)+2*cap(h.churn)+(cap(h.writes.byOthers)+cap(h.writes.byKubernetes))/2)
}

// advance takes the object's next version, and returns its longest flip or nil.
func (h *objectHistory) advance(v *version) *model.Flip {
	now := v.latest().time
	h.fields = slices.DeleteFunc(h.fields, func(r fieldChanges) bool { return now.Sub(r.Last) > maxQuiet })
	leaves := v.leaves()
	if h.leaves != nil && h.uid == v.uid {
		h.compare(v, leaves)
	} else {
		h.fields, h.churn, h.writes = nil, nil, writeTally{}
	}
	h.uid, h.leaves, h.written = v.uid, leaves, max(h.written, now)
	return h.longestFlip()
}

func (h *objectHistory) compare(v *version, leaves []leaf) {
	// author is the manager that wrote this version, if managedFields shows it.
	var author *owner
	h.writes.count++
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
		h.noteChange(path, l, writer)
		h.writes.addChange(writer.name, path.String())
		if r := h.changesOf(l.path, writer.time); r != nil {
			r.Field, r.status = path.String(), path[0].name == "status"
			r.changed(writer.name, writer.time)
		}
	})
	latest := v.latest()
	if author == nil && latest.time > h.written {
		author = &latest
	}
	h.noteRemovals(leaves, author)
	for i := range h.fields {
		r := &h.fields[i]
		_, was := findLeaf(h.leaves, r.path)
		_, is := findLeaf(leaves, r.path)
		switch {
		case !was || is:
		case author != nil:
			r.changed(author.name, author.time)
		case !r.status: // Controllers clear their own status all the time.
			r.changed(cmp.Or(r.otherManager(), unnamed), max(latest.time, r.Last))
		}
	}
}

// changesOf finds or adds a field's changes. It returns nil if there is no room for another.
func (h *objectHistory) changesOf(path uint64, now model.Time) *fieldChanges {
	if at := slices.IndexFunc(h.fields, func(r fieldChanges) bool { return r.path == path }); at >= 0 {
		return &h.fields[at]
	}
	if len(h.fields) == maxFields {
		h.fields = slices.DeleteFunc(h.fields, func(r fieldChanges) bool { return r.Count == 0 && now.Sub(r.Last) > singleManagerGrace })
	}
	if len(h.fields) == maxFields {
		return nil
	}
	h.fields = append(h.fields, fieldChanges{path: path})
	return &h.fields[len(h.fields)-1]
}

// otherManager returns the one of the two managers that did not write last. It is empty until the
// field has changed hands.
func (r *fieldChanges) otherManager() string {
	if r.Managers[0] == r.writer {
		return r.Managers[1]
	}
	return r.Managers[0]
}

func (r *fieldChanges) changed(writer string, at model.Time) {
	switch {
	case r.writer == "" || writer == r.writer && r.Count == 0:
		r.Last = at
	case writer == r.writer:
	case writer == r.otherManager():
		r.Count, r.Last = r.Count+1, max(r.Last, at)
	default:
		r.Managers = [2]string{min(r.writer, writer), max(r.writer, writer)}
		r.Count, r.First, r.Last = 1, at, at
	}
	r.writer = writer
}

func (h *objectHistory) longestFlip() (flip *model.Flip) {
	for _, r := range h.fields {
		enough := r.Count >= minUnnamedFlips || r.Count >= minFlips && !slices.Contains(r.Managers[:], unnamed)
		if enough && (flip == nil || r.Count > flip.Count) {
			flip = &r.Flip
		}
	}
	return flip
}
