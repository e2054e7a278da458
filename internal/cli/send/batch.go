package send

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// batch is a request body that is being filled.
type batch struct {
	body  []byte
	lines []line
}

type line struct {
	start, end int
	source     model.ID
	frame      bool
}

func (b *batch) add(record *intake.Record, events *audit.Stream) {
	start := len(b.body)
	b.body = intake.AppendForwarded(b.body, record, events)
	b.lines = append(b.lines, line{start, len(b.body), record.Source.ID(), record.Frame})
}

// cut removes and returns the part of the body that can be sent now. next is the source of the
// record about to be added. A stack trace must be sent with the line before it, and sources
// interleave. So the latest line of each other source stays in the batch with its frames, if it
// lies within the last recent bytes.
func (b *batch) cut(next model.ID, recent int) []byte {
	keepFrom := make(map[model.ID]int)
	for _, l := range b.lines {
		if !l.frame && l.source != next && l.start >= len(b.body)-recent {
			keepFrom[l.source] = l.start
		}
	}
	body, lines := b.body, b.lines
	b.body, b.lines = make([]byte, 0, cap(body)), lines[:0]
	sent := body[:0]
	for _, l := range lines {
		text := body[l.start:l.end]
		if from, kept := keepFrom[l.source]; !kept || l.start < from {
			sent = append(sent, text...)
			continue
		}
		l.start, l.end = len(b.body), len(b.body)+len(text)
		b.body, b.lines = append(b.body, text...), append(b.lines, l)
	}
	return sent
}
