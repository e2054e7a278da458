package record

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Writer turns the lines of one file or request into records for a sink. It joins the
// lines that belong together, numbers the records and counts what could not be read.
type Writer struct {
	Limits Limits
	// Origin is the source of the lines that name none.
	Origin *model.Source

	sink Sink
	// whole is set when no later input continues this one.
	whole  bool
	record Record
	pieces partials
	// klogEntry has a source while its lines are being gathered.
	klogEntry partialLine
	held      Flusher
	tidied    []byte

	number, readable, malformed int64
}

// Flusher holds lines back until it is told to write them.
type Flusher interface{ Flush() }

// Reset readies the writer for another input, and keeps its buffer. A whole input is one
// that nothing continues, as a file is and a request is not.
func (w *Writer) Reset(sink Sink, limits Limits, origin *model.Source, whole bool) {
	*w = Writer{Limits: limits, Origin: origin, sink: sink, whole: whole, tidied: w.tidied}
}

// BufferSize is the size of the buffer that Reset keeps.
func (w *Writer) BufferSize() int { return cap(w.tidied) }

// FlushBeforeNextLine has held flushed ahead of the next line, so that records stay in order.
func (w *Writer) FlushBeforeNextLine(held Flusher) { w.held = held }

// emit hands on a complete line, without its colours.
func (w *Writer) Write(text []byte, source *model.Source, at model.Time) {
	w.WriteTidied(w.Tidy(text), source, at)
}

// deliver hands on a line as it is. Blank ones are dropped, as they would part a panic
// from its frames.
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

// send gives d.record to the sink. It is the one place that looks for audit events.
func (w *Writer) send() {
	events, err := audit.Find(w.record.Text)
	if err != nil {
		w.Skip(Malformed)
		return
	}
	if events != nil {
		w.record.Text, w.record.Audit = events, true
	}
	w.number++
	w.sink.Record(&w.record)
}

func (w *Writer) Skip(fault Fault) {
	w.number++
	if fault == Malformed {
		w.malformed++
	} else {
		w.readable++ // The format was understood, so the sender must not be told otherwise.
	}
	w.sink.Skip(fault)
}

// WriteRecord writes a record that another loopwatch process has made already.
func (w *Writer) WriteRecord(record Record) {
	w.readable++
	w.record = record
	w.send()
}

// Ignore notes input that was understood, whether or not it makes a record.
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
