package history

import (
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

// join copies lines that state no namespace to the object that they must mean. Their own
// history keeps them too, so that the join can be undone when another object of that name appears.
func (e *Evaluator) join(ctx context.Context, g *nameGroup, name string) error {
	bare, err := e.bareNameHistory(ctx, g, name)
	if err != nil || bare == nil {
		return err
	}
	if err := e.learnCandidates(ctx, g, bare); err != nil {
		return err
	}
	bare.namespaces = bare.candidates.Resolve(bare.signatures)
	moved, err := e.unjoinMoved(ctx, g, bare)
	if err != nil {
		return err
	}
	earlier, err := e.observationsOf(ctx, bare.History, moved)
	if err != nil {
		return err
	}
	for namespace, joined := range bare.namespaces.Join(append(earlier, bare.arrivals...)) {
		target, err := e.open(ctx, g, model.Key{Namespace: model.Stated(namespace), Name: name})
		if err != nil {
			return err
		}
		target.admit(joined, e.Now)
	}
	return nil
}

// bareNameHistory returns the history of the name with no namespace. It is nil if there is
// none, or if nothing has come that could change where its lines belong.
func (e *Evaluator) bareNameHistory(ctx context.Context, g *nameGroup, name string) (*evaluation, error) {
	key := model.Key{Name: name}
	if bare := g.byKey[key]; bare != nil {
		return bare, nil
	}
	if !slices.ContainsFunc(g.keys, func(w *evaluation) bool { return len(w.signatures) > len(w.before) }) {
		return nil, nil
	}
	if stored, err := e.Store.History(ctx, ID(g.cluster, key)); err != nil || stored == nil {
		return nil, err
	}
	return e.open(ctx, g, key)
}

func (e *Evaluator) learnCandidates(ctx context.Context, g *nameGroup, bare *evaluation) error {
	learn := func(h *History) {
		if h.Key.Namespace.Known {
			bare.candidates.Learn(h.Key.Namespace.Value, h.signatures, &bare.reached)
		}
	}
	for _, w := range g.keys {
		learn(w.History)
	}
	if !bare.isNew {
		return nil
	}
	return e.Store.SameName(ctx, bare.NameID(), func(h *History) error {
		learn(h)
		return e.spend(len(h.head.Observations))
	})
}

// unjoinMoved finds the signatures whose namespace has changed, removes them from the key that
// they had joined, and returns them.
func (e *Evaluator) unjoinMoved(ctx context.Context, g *nameGroup, bare *evaluation) ([]model.ID, error) {
	var moved []model.ID
	for _, signature := range bare.before {
		was, wasJoined := bare.namespacesBefore[signature.ID()]
		is, isJoined := bare.namespaces[signature.ID()]
		if was == is && wasJoined == isJoined {
			continue
		}
		moved = append(moved, signature.ID())
		if wasJoined {
			target, err := e.open(ctx, g, model.Key{Namespace: model.Stated(was), Name: bare.Key.Name})
			if err != nil {
				return nil, err
			}
			target.unjoined = append(target.unjoined, identity.Joined(signature).ID())
		}
	}
	return moved, nil
}

// observationsOf returns a history's observations that have one of some signatures.
func (e *Evaluator) observationsOf(ctx context.Context, h *History, signatures []model.ID) ([]model.Observation, error) {
	var found []model.Observation
	for at := beginning; len(signatures) > 0; {
		segment, err := e.segmentAt(ctx, h, at)
		if err != nil {
			return nil, err
		}
		for _, observation := range segment.Observations {
			if slices.Contains(signatures, observation.Signature.ID()) {
				found = append(found, observation)
			}
		}
		if at = segment.Until; segment == &h.head {
			break
		}
	}
	return found, nil
}
