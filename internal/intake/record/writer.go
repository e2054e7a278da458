package record

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wrapper"
)

// Writer turns the lines of one file or request into records for a sink. It joins the
// lines that belong together, numbers the records and counts what could not be read.
type Writer struct {
	Limits Limits
	// Origin is the source of the lines that name none.
	Origin *model.Source
	// InArray is set while the lines are the elements of a JSON array.
	InArray bool

	sink Sink
	// whole is set when no later input continues this one.
	whole  bool
	record Record
	pieces partials
	// klogEntry has a source while its lines are being gathered.
	klogEntry partialLine
	held      Flusher
	tidied    []byte
	wrappers  wrapper.Finder

	number, readable, malformed int64
}

// Flusher holds lines back until it is told to write them.
type Flusher interface{ Flush() }

// Reset readies the writer for another input, and keeps its buffer. A file is whole. A request is
// not, because its last line may go on in the next request.
func (w *Writer) Reset(sink Sink, limits Limits, origin *model.Source, whole bool) {
	*w = Writer{Limits: limits, Origin: origin, sink: sink, whole: whole, tidied: w.tidied}
}

// BufferSize is the size of the buffer that Reset keeps.
func (w *Writer) BufferSize() int { return cap(w.tidied) }

// FlushBeforeNextLine asks for one call of held.Flush before the next line is written, so that
// lines which were held back keep their place in the order.
func (w *Writer) FlushBeforeNextLine(held Flusher) { w.held = held }

// Write writes a complete line, after passing it through [Writer.Tidy].
func (w *Writer) Write(text []byte, source *model.Source, at model.Time) {
	w.WriteTidied(w.Tidy(text), source, at)
}

// WriteTidied writes a complete line as it is. It drops a blank one, which would separate a panic
// from its stack frames.
func (w *Writer) WriteTidied(text []byte, source *model.Source, at model.Time) {
	w.readable++
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	if held := w.held; held != nil {
		w.held = nil
		held.Flush()
	}
	if !w.gatherKlog(text, source, at) {
		w.writeEntry(text, source, at)
	}
}

func (w *Writer) writeEntry(text []byte, source *model.Source, at model.Time) {
	w.record = Record{Text: text, Source: source, Time: at, Number: w.number + 1, Frame: IsFrame(text)}
	w.send()
}

// send gives w.record to the sink. It is the one place that looks for audit events, and for
// wrappers that no reader has opened.
func (w *Writer) send() {
	events, err := audit.Find(w.record.Text)
	if err != nil {
		w.Skip(Malformed)
		return
	}
	if events != nil {
		w.record.Text, w.record.Audit = events, true
	} else if form := w.wrappers.Find(w.record.Text, w.record.Source, w.InArray); form != "" {
		w.record.Text, w.record.Frame = form.Line(), false
	}
	w.number++
	w.sink.Record(&w.record)
}

// Skip counts a record that could not be read.
func (w *Writer) Skip(fault Fault) {
	w.number++
	if fault == Malformed {
		w.malformed++
	} else {
		w.readable++ // A record that is too large is still in a known format.
	}
	w.sink.Skip(fault)
}

// SkipLarge counts a record that is too large, of which start is the beginning. If it is a wrapper,
// it is a whole export and no single line, so it is reported as one.
func (w *Writer) SkipLarge(start []byte) {
	if form := w.wrappers.Find(start, w.Origin, w.InArray); form != "" {
		w.WriteTidied(form.Line(), w.Origin, 0)
		return
	}
	w.Skip(TooLarge)
}

// WriteRecord writes a record that another loopwatch process has made already.
func (w *Writer) WriteRecord(record Record) {
	w.readable++
	w.record = record
	w.send()
}

// Ignore notes that some input was understood, although it may make no record.
func (w *Writer) Ignore() { w.readable++ }

// Flush ends the input, and writes or skips the lines that are still unfinished.
func (w *Writer) Flush() {
	w.flushPartials()
	w.flushKlog()
}

// Count is the number of records so far, skipped ones included.
func (w *Writer) Count() int64 { return w.number }

// AnyReadable reports whether any of the input has been understood.
func (w *Writer) AnyReadable() bool { return w.readable > 0 }

// OnlyMalformed reports whether the input has held malformed records and nothing else.
func (w *Writer) OnlyMalformed() bool { return w.readable == 0 && w.malformed > 0 }
