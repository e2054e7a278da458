package shipper

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
)

// dockerPieceSize is the size at which Docker splits a line.
const dockerPieceSize = 16 << 10

// Open writes the line in the scanned envelope. Docker's own files have no mark for a split line:
// a piece that is not the last only lacks its newline.
func (r *Reader) Open() {
	e := &r.envelope
	if !bytes.HasPrefix(e.raw, []byte(`{"log":`)) || !e.hasLog || !e.fromRuntime() ||
		e.pod != nil || e.criTag != nil || e.date != nil || e.hasLineKeys() {
		r.OpenAt(0)
		return
	}
	ended := bytes.HasSuffix(e.log, []byte("\n"))
	r.dockerEndsLines = r.dockerEndsLines || ended
	at, _ := e.lineTime(0)
	r.out.WritePiece(record.Piece{
		Text: e.log, Time: at, Stderr: string(e.stream) == `"stderr"`,
		Partial: !ended && (r.dockerEndsLines || len(e.log) >= dockerPieceSize),
	}, r.envelopeSource())
}
