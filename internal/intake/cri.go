package intake

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// The unfinished lines of one input are bounded in number, and in bytes as a multiple
// of the record limit.
const (
	maxPartials    = 1024
	partialRecords = 4
)

// piece is one line of a container log file: a whole line of the program's, or a part.
type piece struct {
	text            []byte
	at              model.Time
	stderr, partial bool
}

// unwrap hands on a shipped line, which still has the runtime's prefix if no parser took it off.
func (d *decoder) unwrap(line []byte, source *model.Source, at model.Time) {
	if piece, ok := cutCRI(line); ok {
		d.join(piece, source)
		return
	}
	d.emit(line, source, at)
}

// cutCRI reads "<time> <stream> <P|F> <text>".
func cutCRI(line []byte) (piece, bool) {
	const longestTime = len("2006-01-02T15:04:05.999999999+07:00")
	if len(line) == 0 || !ascii.IsDigit(line[0]) {
		return piece{}, false
	}
	space := bytes.IndexByte(line[:min(len(line), longestTime+1)], ' ')
	if space < 0 {
		return piece{}, false
	}
	rest, stderr := bytes.CutPrefix(line[space:], []byte(" stderr "))
	if !stderr {
		var stdout bool
		if rest, stdout = bytes.CutPrefix(rest, []byte(" stdout ")); !stdout {
			return piece{}, false
		}
	}
	tags, text, _ := bytes.Cut(bytes.TrimSuffix(rest, []byte("\r")), []byte(" "))
	tag, _, _ := bytes.Cut(tags, []byte(":"))
	p := piece{text: text, at: parseTimestamp(line[:space]), stderr: stderr, partial: string(tag) == "P"}
	return p, p.at != 0 && (p.partial || string(tag) == "F")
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
	at       model.Time // of the first piece, as Fluent Bit has it when it does the joining
	tooLarge bool
}

func (d *decoder) join(p piece, source *model.Source) {
	key := streamKey{source.ID(), p.stderr}
	line := d.pieces.lines[key]
	if line == nil {
		if !p.partial {
			d.emit(p.text, source, p.at)
			return
		}
		if len(d.pieces.lines) == maxPartials {
			d.skip(TooLarge)
			return
		}
		if d.pieces.lines == nil {
			d.pieces.lines = make(map[streamKey]*partialLine)
		}
		line = &partialLine{source: source, at: p.at}
		d.pieces.lines[key] = line
	}
	d.pieces.extend(line, p.text, d.limits.Record)
	if !p.partial {
		delete(d.pieces.lines, key)
		d.pieces.size -= len(line.text)
		d.finish(line)
	}
}

func (ps *partials) extend(line *partialLine, text []byte, limit int) {
	if line.tooLarge || len(line.text)+len(text) > limit || ps.size+len(text) > partialRecords*limit {
		ps.size -= len(line.text)
		line.text, line.tooLarge = nil, true
		return
	}
	ps.size += len(text)
	line.text = append(line.text, text...)
}

func (d *decoder) finish(line *partialLine) {
	if line.tooLarge {
		d.skip(TooLarge)
		return
	}
	d.emit(line.text, line.source, line.at)
}

// flushPartials settles the lines that never ended. In a request they are skipped: the
// rest is in another request, and reading both halves could count one line twice.
func (d *decoder) flushPartials() {
	if len(d.pieces.lines) == 0 {
		return
	}
	byTime := func(a, b *partialLine) int { return cmp.Compare(a.at, b.at) }
	for _, line := range slices.SortedFunc(maps.Values(d.pieces.lines), byTime) {
		if d.whole || line.tooLarge {
			d.finish(line)
		} else {
			d.readable++
			d.skip(Malformed)
		}
	}
}
