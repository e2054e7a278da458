package detect

import (
	"cmp"
	"math"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// keyEvidence is what must be known of all of a key's observations before the first is evaluated,
// and where to read them again.
type keyEvidence struct {
	key          model.Key
	signatures   identity.SignatureSet
	namespaces   identity.ResolvedNamespaces
	reached      limit.Set
	mostWrites   map[model.Type]*model.Writes
	pieces       []datedPiece
	snapshotTime model.Time
}

// datedPiece is a piece with the time of its earliest observation.
type datedPiece struct {
	Piece
	first model.Time
}

// buffer holds the observations that one goroutine is working on. Each read overwrites it.
type buffer []model.Observation

// surveyKeys reads all the evidence once.
func surveyKeys(e Evidence) []*keyEvidence {
	keys := make([]*keyEvidence, 0, len(e.Pieces))
	for key, pieces := range e.Pieces {
		keys = append(keys, &keyEvidence{key: key, pieces: make([]datedPiece, 0, len(pieces)), snapshotTime: e.SnapshotTime})
	}
	// An explanation may name the first of several objects, which must be the same one each time.
	slices.SortFunc(keys, func(a, b *keyEvidence) int {
		return cmp.Or(cmp.Compare(a.key.Name, b.key.Name), cmp.Compare(a.key.Namespace.Value, b.key.Namespace.Value))
	})
	onAllCores(len(keys), func(i int, buf *buffer) {
		for _, piece := range e.Pieces[keys[i].key] {
			*buf = keys[i].read(piece, (*buf)[:0])
			keys[i].add(piece, *buf)
		}
	})
	joinNamespaces(keys)
	return keys
}

// read appends the observations of a piece that tell more than their signatures, which it learns.
// Reading a piece again changes nothing in e.
func (e *keyEvidence) read(piece Piece, dst []model.Observation) []model.Observation {
	start, reached := len(dst), limit.Set(0)
	dst = piece.AppendTo(dst)
	dst = dst[:start+len(e.signatures.Admit(dst[start:], &reached))]
	if reached&^e.reached != 0 {
		e.reached.Add(reached)
	}
	for i := start; i < len(dst); i++ {
		if dst[i].IsUndatedSnapshot() {
			dst[i].Time = e.snapshotTime
		}
	}
	return dst
}

// add keeps a piece, given what was read from it.
func (e *keyEvidence) add(piece Piece, observations []model.Observation) {
	first := model.Time(math.MaxInt64)
	for i := range observations {
		first = min(first, observations[i].Time)
		e.noteWrites(&observations[i])
	}
	e.pieces = append(e.pieces, datedPiece{piece, first})
}

// inOrder gives take all the observations, normalised, a stretch of time after another. It holds only
// the pieces that overlap, and all the observations of one instant.
func (e *keyEvidence) inOrder(buf *buffer, take func([]model.Observation)) {
	slices.SortStableFunc(e.pieces, func(a, b datedPiece) int { return cmp.Compare(a.first, b.first) })
	pending := (*buf)[:0]
	for rest := e.pieces; len(rest) > 0; {
		// Reading more than is left over keeps that from being sorted again for each piece.
		for enough := 2 * len(pending); len(rest) > 0 && len(pending) <= enough; rest = rest[1:] {
			pending = e.read(rest[0].Piece, pending)
		}
		pending = Normalise(pending)
		complete := len(pending)
		if len(rest) > 0 {
			complete, _ = slices.BinarySearchFunc(pending, rest[0].first, func(o model.Observation, at model.Time) int { return cmp.Compare(o.Time, at) })
		}
		take(pending[:complete])
		pending = pending[:copy(pending, pending[complete:])]
	}
	*buf = pending
}

// joinNamespaces files the lines that state no namespace under the object that they must mean.
func joinNamespaces(keys []*keyEvidence) {
	bare := map[string]*keyEvidence{}
	for _, e := range keys {
		if !e.key.Namespace.Known {
			bare[e.key.Name] = e
		}
	}
	candidates, stated := map[string]identity.NamespaceCandidates{}, map[model.Key]*keyEvidence{}
	for _, e := range keys {
		if from := bare[e.key.Name]; from != nil && e.key.Namespace.Known {
			known := candidates[e.key.Name]
			known.Learn(e.key.Namespace.Value, e.signatures, &from.reached)
			candidates[e.key.Name], stated[e.key] = known, e
		}
	}
	for name, known := range candidates {
		from := bare[name]
		if from.namespaces = known.Resolve(from.signatures); len(from.namespaces) == 0 {
			continue
		}
		for _, piece := range from.pieces {
			for namespace, joined := range from.namespaces.Join(from.read(piece.Piece, nil)) {
				to := stated[model.Key{Namespace: model.Stated(namespace), Name: name}]
				to.add(joinedPiece{from, piece.Piece, namespace}, to.read(inMemory(joined), nil))
			}
		}
	}
}

// joinedPiece is the part that joins one namespace, of a piece that states none.
type joinedPiece struct {
	from      *keyEvidence
	whole     Piece
	namespace string
}

func (p joinedPiece) AppendTo(dst []model.Observation) []model.Observation {
	return append(dst, p.from.namespaces.Join(p.from.read(p.whole, nil))[p.namespace]...)
}
