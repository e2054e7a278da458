package api

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/loopwatch/loopwatch/internal/server/respond"
)

// NotFound answers a request for a route that does not exist.
func NotFound(w http.ResponseWriter, r *http.Request) {
	cause := "no such route: " + r.URL.Path
	if r.Method == http.MethodPost {
		cause += "; logs go to " + Prefix + "/logs"
	}
	respond.Error(w, http.StatusNotFound, cause)
}

// MethodNotAllowed answers with the methods that routes has for the path.
func MethodNotAllowed(routes chi.Routes) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var methods []string
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if routes.Match(chi.NewRouteContext(), method, r.URL.Path) {
				methods = append(methods, method)
			}
		}
		if len(methods) == 0 {
			NotFound(w, r)
			return
		}
		allowed := strings.Join(methods, ", ")
		w.Header().Set("Allow", allowed)
		respond.Error(w, http.StatusMethodNotAllowed, r.URL.Path+" takes "+allowed+", not "+r.Method)
	}
}
