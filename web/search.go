package web

import (
	"context"
	"strings"

	"github.com/loopwatch/loopwatch/internal/store/query"
)

const namedShown = 5

// namedObjects answers "is this object fine?" for a search that names one.
type namedObjects struct {
	Objects []query.NamedObject
	More    bool
	// Unseen tells that the search has the form of kind/name, and that no object is called so.
	Unseen bool
}

func (p *Pages) namedObjects(ctx context.Context, v view) (namedObjects, error) {
	objects, err := p.store.ObjectsNamed(ctx, v.Filter, namedShown+1)
	return namedObjects{
		Objects: objects[:min(len(objects), namedShown)], More: len(objects) > namedShown,
		Unseen: len(objects) == 0 && strings.Contains(v.Get("q"), "/"),
	}, err
}
