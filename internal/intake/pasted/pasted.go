// Package pasted reads lines as people save and paste them: behind the prefixes of kubectl, stern,
// grep, syslog or Markdown, and among other text.
package pasted

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/manifest"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// byteOrderMark turns up in the middle of an input where files were concatenated.
// unicode.BOMOverride takes off only the first.
const byteOrderMark = "\ufeff"

// Reader reads the lines of one input, and learns its prefixes as it goes.
type Reader struct {
	out       *record.Writer
	envelopes *shipper.Reader
	objects   *manifest.Reader

	prefixes prefixes
	pretty   prettyObject
	// inputOrigin is the origin to return to at the end of a marked section.
	inputOrigin *model.Source
}

// Reset readies the reader for another input.
func (r *Reader) Reset(out *record.Writer, envelopes *shipper.Reader, objects *manifest.Reader) {
	*r = Reader{out: out, envelopes: envelopes, objects: objects, pretty: prettyObject{out: out, objects: objects}}
}

// InPrettyJSON reports whether the lines of a pretty-printed object are being gathered.
func (r *Reader) InPrettyJSON() bool { return r.pretty.open() }

// Flush writes the pretty-printed object that is being gathered, finished or not.
func (r *Reader) Flush() { r.pretty.Flush() }

// ReadLine reads one line of a file or a paste, and takes off any prefixes.
func (r *Reader) ReadLine(text []byte) {
	text = r.out.Tidy(bytes.TrimRight(text, "\r"))
	if len(text) > 1 && text[0] == '{' && text[len(text)-1] != '=' && !r.pretty.open() {
		r.objects.Flush()
		r.ReadBare(text, r.out.Origin, 0)
		return
	}
	if text = bytes.TrimPrefix(text, []byte(byteOrderMark)); r.objects.GatherLine(text) || r.readMarker(text) {
		return
	}
	line, _ := r.prefixes.strip(text)
	source := r.prefixes.source(&line.location, r.out.Origin)
	switch {
	case line.fromRuntime:
		r.out.WritePiece(line.Piece, source)
	case r.pretty.gather(line.Text, source, line.Time):
	case len(line.Text) < len(text) && r.openPrefixed(line.Text, source):
	default:
		r.ReadBare(line.Text, source, line.Time)
	}
}

// ReadBare reads a line that has been tidied and has no prefix.
func (r *Reader) ReadBare(text []byte, source *model.Source, at model.Time) {
	if !r.openJournal(text, source) {
		r.out.WriteTidied(text, source, at)
	}
}

// openPrefixed opens an envelope that had a prefix, as in grep's output, and reports whether text
// was one.
func (r *Reader) openPrefixed(text []byte, source *model.Source) bool {
	if !record.OpensEnvelope(text) {
		return false
	}
	if _, result := r.envelopes.Scan(text); result != jsonscan.Complete || !r.envelopes.IsEnvelope() {
		return false
	}
	origin := r.out.Origin
	r.out.Origin = source
	r.envelopes.Open()
	r.out.Origin = origin
	return true
}
