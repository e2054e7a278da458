package send

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// batch is a body in the making.
type batch struct {
	body  []byte
	lines []line
}

type line struct {
	start, end int
	source     model.ID
	frame      bool
}

func (b *batch) add(record *intake.Record) {
	start := len(b.body)
	b.body = intake.AppendForwarded(b.body, record)
	b.lines = append(b.lines, line{start, len(b.body), record.Source.ID(), record.Frame})
}

// cut returns the body to send, before a record from the source next is added. Sources
// interleave, so any other's latest record may still have frames to come: if it lies
// in the last recent bytes, it stays behind with the frames that it has.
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
