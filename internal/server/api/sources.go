package api

import (
	"net/http"

	"github.com/loopwatch/loopwatch/internal/server/respond"
)

// sources lists the workloads that have sent logs. They have no incidents, so the
// filters that are about those make no sense here.
func (a *API) sources(w http.ResponseWriter, r *http.Request) {
	for _, name := range []string{"kind", "controller", "problem", "object", "type", "cause", "state", "severity"} {
		if r.URL.Query().Get(name) != "" {
			respond.Error(w, http.StatusBadRequest, name+": sources cannot be filtered by it")
			return
		}
	}
	list(a, "busiest", a.Store.Sources)(w, r)
}
