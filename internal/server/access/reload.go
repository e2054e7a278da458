package access

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync/atomic"
)

// reloadable is a value that is parsed from files. It detects a change by their content, because a
// mounted Secret changes by a swap of symbolic links, which times and sizes may not show.
type reloadable[T any] struct {
	flag    string
	paths   []string
	parse   func(contents [][]byte) (*T, error)
	seen    [][]byte
	current atomic.Pointer[T]
}

func newReloadable[T any](flag string, parse func([][]byte) (*T, error), paths ...string) *reloadable[T] {
	return &reloadable[T]{flag: flag, paths: paths, parse: parse}
}

// reload reports whether the value has changed. After an error, the old value is kept.
func (w *reloadable[T]) reload() (changed bool, err error) {
	contents := make([][]byte, len(w.paths))
	for i, path := range w.paths {
		if contents[i], err = os.ReadFile(path); err != nil {
			return false, fmt.Errorf("%s: %w", w.flag, err)
		}
	}
	if slices.EqualFunc(contents, w.seen, bytes.Equal) {
		return false, nil
	}
	value, err := w.parse(contents)
	if err != nil {
		return false, fmt.Errorf("%s: %w", w.flag, err)
	}
	w.seen = contents
	w.current.Store(value)
	return true, nil
}

// entries yields the lines that are neither blank nor comments, with their numbers.
// An error must give the number alone, since any part of a line may be a secret.
func entries(content []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(i+1, line) {
				return
			}
		}
	}
}
