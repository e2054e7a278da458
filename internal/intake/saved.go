package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// byteOrderMark turns up in the middle of an input where files were concatenated.
// unicode.BOMOverride takes off only the first.
const byteOrderMark = "\ufeff"

// savedState is what reading saved or pasted lines carries from one to the next.
type savedState struct {
	prefixes prefixes
	pretty   prettyObject
	document document
	tracker  snapshot.Tracker
	// brokenObject is set once an object has been skipped.
	brokenObject bool
	// outside is the origin to return to where a marked section ends.
	outside *model.Source
	// dockerEndsLines is set once a Docker record has shown its newline.
	dockerEndsLines bool
}

// readSaved reads one line of a file or a paste, behind whatever was put before it.
func (d *decoder) readSaved(text []byte) {
	text = d.tidy(bytes.TrimRight(text, "\r"))
	if len(text) > 1 && text[0] == '{' && text[len(text)-1] != '=' && !d.saved.pretty.open() {
		d.flushDocument()
		d.readBare(text, d.origin, 0)
		return
	}
	if text = bytes.TrimPrefix(text, []byte(byteOrderMark)); d.gatherDocument(text) || d.readMarker(text) {
		return
	}
	line, _ := d.saved.prefixes.strip(text)
	source := d.saved.prefixes.source(&line.place, d.origin)
	switch {
	case line.fromRuntime:
		d.join(line.piece, source)
	case d.gatherPretty(line.text, source, line.at):
	case len(line.text) < len(text) && d.openPrefixed(line.text, source):
	default:
		d.readBare(line.text, source, line.at)
	}
}

// readBare hands on a line that has no prefix left.
func (d *decoder) readBare(text []byte, source *model.Source, at model.Time) {
	if !d.openJournal(text, source) {
		d.deliver(text, source, at)
	}
}

// openPrefixed opens an envelope that stood behind a prefix, as in grep's output.
func (d *decoder) openPrefixed(text []byte, source *model.Source) bool {
	if !opensEnvelope(text) {
		return false
	}
	if _, result := d.envelope.scan(text, d.limits.Depth, &d.envelopeMemory); result != jsonscan.Complete || !d.envelope.shipped() {
		return false
	}
	origin := d.origin
	d.origin = source
	d.openShipped()
	d.origin = origin
	return true
}

func opensEnvelope(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`{"log":`)) || bytes.HasPrefix(text, []byte(`{"date":`))
}

// dockerPiece is the size at which Docker splits a line.
const dockerPiece = 16 << 10

// openShipped opens the scanned envelope. In Docker's own files, a piece of a split line
// is known by the newline that it lacks.
func (d *decoder) openShipped() {
	e := &d.envelope
	if !bytes.HasPrefix(e.raw, []byte(`{"log":`)) || !e.hasLog || !e.fromRuntime() ||
		e.pod != nil || e.tag != nil || e.date != nil || e.hasLineKeys() {
		d.open(0)
		return
	}
	ended := bytes.HasSuffix(e.log, []byte("\n"))
	d.saved.dockerEndsLines = d.saved.dockerEndsLines || ended
	at, _ := e.when(0)
	d.join(piece{
		text: e.log, at: at, stderr: string(e.stream) == `"stderr"`,
		partial: !ended && (d.saved.dockerEndsLines || len(e.log) >= dockerPiece),
	}, d.envelopeSource())
}
