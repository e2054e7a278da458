package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// silentClusters returns those that can be retired or restored. Only the cluster filter hides any,
// since links that lead here keep the other filters.
func (p *Pages) silentClusters(ctx context.Context, v view) ([]query.Cluster, error) {
	clusters, err := p.store.ClusterStates(ctx)
	chosen := v.Get("cluster")
	return slices.DeleteFunc(clusters, func(c query.Cluster) bool {
		return chosen != "" && c.Name != chosen || c.Retired == nil && !p.canRetire(c.LastArrival)
	}), err
}

func (p *Pages) isRetired(ctx context.Context, cluster string) (bool, error) {
	if cluster == "" {
		return false, nil
	}
	clusters, err := p.store.ClusterStates(ctx)
	return slices.ContainsFunc(clusters, func(c query.Cluster) bool { return c.Name == cluster && c.Retired != nil }), err
}

func (p *Pages) canRetire(lastArrival model.Time) bool {
	return model.At(p.now()).Sub(lastArrival) >= store.RetireAfter
}

func (p *Pages) retire(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return fmt.Errorf("%w: %w", store.ErrBadRetirement, err)
	}
	ctx, form := r.Context(), r.PostForm
	var err error
	switch form.Get("action") {
	case "retire":
		err = p.store.RetireCluster(ctx, form.Get("cluster"), form.Get("reason"), access.UserOf(ctx))
	case "restore":
		err = p.store.RestoreCluster(ctx, form.Get("cluster"))
	case "retire-collector":
		var id model.ID
		if id, err = model.ParseID(form.Get("source")); err != nil {
			return query.ErrNotFound
		}
		err = p.store.RetireCollector(ctx, id)
	default:
		err = fmt.Errorf("%w: the action must be retire, restore or retire-collector", store.ErrBadRetirement)
	}
	if err == nil {
		p.backToPage(w, r)
	}
	return err
}
