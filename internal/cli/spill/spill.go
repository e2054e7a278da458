// Package spill keeps the observations of a run over files: in memory up to a budget, and the
// rest in a temporary file. The file has no name, so it goes when the process does.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// Limits bound the memory that observations take. They change no result, except on a key with more
// signatures than the detector tells apart, where order matters.
type Limits struct {
	// Kept is how many bytes stay in memory. Later observations go to the file.
	Kept int
	// Gathered is how many bytes each parser makes before it hands them over.
	Gathered int
	// PerKey is how many bytes of one key a parser holds even then, since each piece has a cost.
	PerKey int
	// Piece is the most observations that are read back at once.
	Piece int
}

// DefaultLimits keep about 200,000 passes off the disk.
func DefaultLimits() Limits {
	return Limits{Kept: 64 << 20, Gathered: 16 << 20, PerKey: 4 << 10, Piece: 1024}
}

// Store holds the observations of any number of inputs, which may be read at the same time.
type Store struct {
	limits Limits
	inputs []*Input

	mu   sync.Mutex
	kept int
	file *os.File
	end  int64
	err  error
}

// New returns an empty Store, which must be closed.
func New(limits Limits) *Store { return &Store{limits: limits} }

// Input adds an input. Where order matters, inputs count in the order in which they were added.
func (s *Store) Input(options parse.Options) *Input {
	in := &Input{store: s, options: options, pieces: map[model.Key][]detect.Piece{}}
	s.inputs = append(s.inputs, in)
	return in
}

// Evidence returns all that the inputs gave. Call it once, after they are read, and check
// [Store.Err] after using it.
func (s *Store) Evidence() detect.Evidence {
	e := detect.Evidence{Pieces: map[model.Key][]detect.Piece{}}
	for _, in := range s.inputs {
		e.Sources = append(e.Sources, in.sources...)
		for key, pieces := range in.pieces {
			e.Pieces[key] = append(e.Pieces[key], pieces...)
		}
		in.pieces = nil
	}
	return e
}

// Err returns the first failure of the temporary file. After one, the evidence is incomplete.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		return nil
	}
	cause := s.err
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return fmt.Errorf("the input is too large for memory, and the temporary folder %s cannot take the rest: %w. Set TMPDIR to a writable folder with room", os.TempDir(), cause)
}

// Close frees the temporary file.
func (s *Store) Close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
}

func (s *Store) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

// keeps takes size bytes of the budget, if it has them.
func (s *Store) keeps(size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	fits := s.kept+size <= s.limits.Kept
	if fits {
		s.kept += size
	}
	return fits
}

// write appends to the file, and returns where.
func (s *Store) write(blob []byte) (at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "loopwatch-"); s.err == nil {
			s.err = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		_, s.err = s.file.Write(blob)
	}
	at, s.end = s.end, s.end+int64(len(blob))
	return at
}
