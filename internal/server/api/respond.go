package api

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// maxErrorBytes keeps an error that quotes its input small, even once escaped: Fluent
// Bit takes an answer of over 4 KB for a failed connection, whatever its status.
const maxErrorBytes = 500

type errorBody struct {
	Error string `json:"error"`
}

// WriteError answers with a status and its cause.
func WriteError(w http.ResponseWriter, status int, cause string) {
	if cause = mask.String(cause); len(cause) > maxErrorBytes {
		cause = strings.ToValidUTF8(cause[:maxErrorBytes], "") + "…"
	}
	writeJSON(w, status, errorBody{Error: cause})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	// Only the write can fail, and then nobody is left to tell.
	text, _ := json.Marshal(body)
	_, _ = w.Write(append(format.EscapeHidden(text), '\n'))
}

// NotFound answers a request for a route that does not exist.
func NotFound(w http.ResponseWriter, r *http.Request) {
	cause := "no such route: " + r.URL.Path
	if r.Method == http.MethodPost {
		cause += "; logs go to " + Prefix + "/logs"
	}
	WriteError(w, http.StatusNotFound, cause)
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
		WriteError(w, http.StatusMethodNotAllowed, r.URL.Path+" takes "+allowed+", not "+r.Method)
	}
}
