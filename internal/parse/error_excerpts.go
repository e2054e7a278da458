package parse

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// errorExcerpts remembers the excerpts of some recent errors. A loop logs one error over and over,
// which is then masked and held in memory only once.
type errorExcerpts [128]struct {
	text    []byte
	excerpt string
}

// of returns what [excerpt] would.
func (e *errorExcerpts) of(text []byte) string {
	if len(text) > model.MaxText {
		return excerpt(text, model.MaxError)
	}
	known := &e[xxhash.Sum64(text)%uint64(len(e))]
	if !bytes.Equal(known.text, text) {
		known.text, known.excerpt = append(known.text[:0], text...), excerpt(text, model.MaxError)
	}
	return known.excerpt
}
