package history

import (
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// join copies lines that state no namespace to the object that they must mean. Their own
// ledger keeps them too, so that the join can be undone when a namesake turns up.
func (j *Evaluator) join(ctx context.Context, f *family, name string) error {
	loose, err := j.looseHistory(ctx, f, name)
	if err != nil || loose == nil {
		return err
	}
	if err := j.learnNamesakes(ctx, f, loose); err != nil {
		return err
	}
	loose.homes = loose.namesakes.Homes(loose.cast)
	moved, err := j.unjoinMoved(ctx, f, loose)
	if err != nil {
		return err
	}
	earlier, err := j.observationsOf(ctx, loose.History, moved)
	if err != nil {
		return err
	}
	for namespace, joined := range loose.homes.Join(append(earlier, loose.arrivals...)) {
		home, err := j.open(ctx, f, model.Key{Namespace: model.Stated(namespace), Name: name})
		if err != nil {
			return err
		}
		home.admit(joined, j.Now)
	}
	return nil
}

// looseHistory returns the family's ledger with no namespace, if it has one and there is
// news for it.
func (j *Evaluator) looseHistory(ctx context.Context, f *family, name string) (*work, error) {
	key := model.Key{Name: name}
	if loose := f.byKey[key]; loose != nil {
		return loose, nil
	}
	if !slices.ContainsFunc(f.works, func(w *work) bool { return len(w.cast) > len(w.before) }) {
		return nil, nil
	}
	if stored, err := j.Store.History(ctx, ID(f.cluster, key)); err != nil || stored == nil {
		return nil, err
	}
	return j.open(ctx, f, key)
}

func (j *Evaluator) learnNamesakes(ctx context.Context, f *family, loose *work) error {
	var ledgers []*History
	if loose.isNew {
		var err error
		if ledgers, err = j.Store.SameName(ctx, loose.NameID()); err != nil {
			return err
		}
	}
	for _, w := range f.works {
		ledgers = append(ledgers, w.History)
	}
	for _, l := range ledgers {
		if l.Key.Namespace.Known {
			loose.namesakes.Learn(l.Key.Namespace.Value, l.cast)
		}
	}
	return nil
}

// unjoinMoved takes each signature whose home has changed out of its old one, and returns those signatures.
func (j *Evaluator) unjoinMoved(ctx context.Context, f *family, loose *work) ([]model.ID, error) {
	var moved []model.ID
	for _, signature := range loose.before {
		was, wasJoined := loose.homesBefore[signature.ID()]
		is, isJoined := loose.homes[signature.ID()]
		if was == is && wasJoined == isJoined {
			continue
		}
		moved = append(moved, signature.ID())
		if wasJoined {
			home, err := j.open(ctx, f, model.Key{Namespace: model.Stated(was), Name: loose.Key.Name})
			if err != nil {
				return nil, err
			}
			home.unjoined = append(home.unjoined, detect.Joined(signature).ID())
		}
	}
	return moved, nil
}

// observationsOf returns all that a ledger holds in some signatures.
func (j *Evaluator) observationsOf(ctx context.Context, l *History, signatures []model.ID) ([]model.Observation, error) {
	var found []model.Observation
	for at := beginning; len(signatures) > 0; {
		segment, err := j.segmentAt(ctx, l, at)
		if err != nil {
			return nil, err
		}
		for _, observation := range segment.Observations {
			if slices.Contains(signatures, observation.Signature.ID()) {
				found = append(found, observation)
			}
		}
		if at = segment.Until; segment == &l.head {
			break
		}
	}
	return found, nil
}
