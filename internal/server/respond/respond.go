// Package respond writes JSON answers, so that every route uses the same headers and form of error.
package respond

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// MaxErrorBytes keeps an error that quotes its input small, even once escaped. Fluent Bit treats an
// answer of over 4 KB as a failed connection, whatever its status.
const MaxErrorBytes = 500

type errorBody struct {
	Error string `json:"error"`
}

// Error answers with a status and its cause, which it masks and shortens.
func Error(w http.ResponseWriter, status int, cause string) {
	if cause = mask.String(cause); len(cause) > MaxErrorBytes {
		cause = strings.ToValidUTF8(cause[:MaxErrorBytes], "") + "…"
	}
	JSON(w, status, errorBody{Error: cause})
}

// JSON answers with a status and a body.
func JSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	// Only the write can fail, and then the client has gone.
	text, _ := json.Marshal(body)
	_, _ = w.Write(append(format.EscapeHidden(text), '\n'))
}
