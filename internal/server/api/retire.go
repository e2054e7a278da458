package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// clusterBody names the cluster, since a name with slashes does not fit in a path.
type clusterBody struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}

func (a *API) clusters(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	clusters, err := a.Store.ClusterStates(ctx)
	if err != nil {
		a.readFailed(w, r, err)
		return
	}
	respond.JSON(w, http.StatusOK, map[string][]query.Cluster{"items": clusters})
}

func (a *API) changeCluster(change func(context.Context, clusterBody) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		var body clusterBody
		if err := decodeBody(w, r, &body); err != nil {
			a.readFailed(w, r, fmt.Errorf(`%w: want JSON such as {"cluster": "trial"}: %w`, store.ErrBadRetirement, err))
		} else if err := change(ctx, body); err != nil {
			a.readFailed(w, r, err)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (a *API) retireCluster(ctx context.Context, body clusterBody) error {
	return a.Store.RetireCluster(ctx, body.Cluster, body.Reason, access.UserOf(ctx))
}

func (a *API) restoreCluster(ctx context.Context, body clusterBody) error {
	return a.Store.RestoreCluster(ctx, body.Cluster)
}

func (a *API) retireCollector(w http.ResponseWriter, r *http.Request, id model.ID) error {
	if err := a.Store.RetireCollector(r.Context(), id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
