package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/loopwatch/loopwatch/internal/server/respond"
)

func (a *API) verdict(w http.ResponseWriter, r *http.Request) {
	cluster, err := parseCluster(r.URL.RawQuery)
	if err != nil {
		respond.Error(w, http.StatusBadRequest, err.Error())
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	verdict, err := a.Store.Verdict(ctx, cluster)
	if err != nil {
		a.readFailed(w, r, err)
		return
	}
	respond.JSON(w, http.StatusOK, verdict)
}

// parseCluster refuses any other parameter, which would seem to have narrowed the verdict.
func parseCluster(raw string) (cluster string, err error) {
	params, err := url.ParseQuery(raw)
	if err != nil {
		return "", fmt.Errorf("query string: %w", err)
	}
	for name, values := range params {
		if name != "cluster" {
			return "", fmt.Errorf("unknown parameter %q: want cluster", name)
		}
		if cluster, err = singleText(values); err != nil {
			return "", fmt.Errorf("cluster: %w", err)
		}
	}
	return cluster, nil
}
