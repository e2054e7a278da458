package record

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	// maxPartials is how many unfinished lines one input may have.
	maxPartials = 1024
	// MaxHeldRecords bounds the bytes that a reader holds back, as a multiple of [Limits.Record].
	MaxHeldRecords = 4
)

// Piece is one line of a container log file. The runtime splits a long line into pieces, and all
// but the last are partial.
type Piece struct {
	Text            []byte
	Time            model.Time
	Stderr, Partial bool
}

// WriteRaw writes a line that may still have the container runtime's prefix, as it does when the
// shipper has no CRI parser.
func (w *Writer) WriteRaw(line []byte, source *model.Source, at model.Time) {
	if p, ok := CutCRI(line); ok {
		w.WritePiece(p, source)
		return
	}
	w.Write(line, source, at)
}

// CutCRI reads "<time> <stream> <P|F> <text>", and reports whether line has that form.
func CutCRI(line []byte) (Piece, bool) {
	const longestTime = len("2006-01-02T15:04:05.999999999+07:00")
	if len(line) == 0 || !ascii.IsDigit(line[0]) {
		return Piece{}, false
	}
	space := bytes.IndexByte(line[:min(len(line), longestTime+1)], ' ')
	if space < 0 {
		return Piece{}, false
	}
	rest, stderr := bytes.CutPrefix(line[space:], []byte(" stderr "))
	if !stderr {
		var stdout bool
		if rest, stdout = bytes.CutPrefix(rest, []byte(" stdout ")); !stdout {
			return Piece{}, false
		}
	}
	tags, text, _ := bytes.Cut(bytes.TrimSuffix(rest, []byte("\r")), []byte(" "))
	tag, _, _ := bytes.Cut(tags, []byte(":"))
	p := Piece{Text: text, Time: timestamp.Parse(line[:space]), Stderr: stderr, Partial: string(tag) == "P"}
	return p, p.Time != 0 && (p.Partial || string(tag) == "F")
}

// partials holds the lines whose last piece has not come yet.
type partials struct {
	lines map[streamKey]*partialLine
	size  int
}

type streamKey struct {
	source model.ID
	stderr bool
}

type partialLine struct {
	text     []byte
	source   *model.Source
	at       model.Time // the first piece's, as when Fluent Bit joins them
	tooLarge bool
}

// WritePiece adds a piece to its stream's unfinished line, and writes the line at its last piece.
func (w *Writer) WritePiece(p Piece, source *model.Source) {
	key := streamKey{source.ID(), p.Stderr}
	line := w.pieces.lines[key]
	if line == nil {
		if !p.Partial {
			w.Write(p.Text, source, p.Time)
			return
		}
		if len(w.pieces.lines) == maxPartials {
			w.Skip(TooLarge)
			return
		}
		if w.pieces.lines == nil {
			w.pieces.lines = make(map[streamKey]*partialLine)
		}
		line = &partialLine{source: source, at: p.Time}
		w.pieces.lines[key] = line
	}
	w.pieces.extend(line, p.Text, w.Limits.Record)
	if !p.Partial {
		delete(w.pieces.lines, key)
		w.pieces.size -= len(line.text)
		w.finish(line)
	}
}

func (ps *partials) extend(line *partialLine, text []byte, limit int) {
	if line.tooLarge || len(line.text)+len(text) > limit || ps.size+len(text) > MaxHeldRecords*limit {
		ps.size -= len(line.text)
		line.text, line.tooLarge = nil, true
		return
	}
	ps.size += len(text)
	line.text = append(line.text, text...)
}

func (w *Writer) finish(line *partialLine) {
	if line.tooLarge {
		w.Skip(TooLarge)
		return
	}
	w.Write(line.text, line.source, line.at)
}

// flushPartials deals with the lines whose last piece never came. A file's are written. A
// request's are skipped, because the rest is in another request, and reading both halves could
// count one line twice.
func (w *Writer) flushPartials() {
	if len(w.pieces.lines) == 0 {
		return
	}
	byTime := func(a, b *partialLine) int { return cmp.Compare(a.at, b.at) }
	for _, line := range slices.SortedFunc(maps.Values(w.pieces.lines), byTime) {
		if w.whole || line.tooLarge {
			w.finish(line)
		} else {
			w.readable++
			w.Skip(Malformed)
		}
	}
}
