package shipper

import (
	"encoding/binary"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	// A shipper has a few leads: one for each stream, and for each length of a time.
	keptLeads      = 6
	maxLeadBytes   = 256
	maxLeadMembers = 8
)

// lead is how an envelope begins, up to the value of its log member. A shipper's next
// record begins the same but for the digits, and so has its members in the same places.
type lead struct {
	size    int
	words   []leadWord
	members []memberSpan
}

// leadWord is eight bytes, with a mask that lets the digits among them vary.
type leadWord struct{ masked, mask uint64 }

type memberSpan struct{ keyFrom, keyTo, valueFrom, valueTo int }

// leads are those seen lately.
type leads struct {
	kept [keptLeads]lead
	next int
}

func (l *leads) find(data []byte) *lead {
	for i := range l.kept {
		if l.kept[i].begins(data) {
			return &l.kept[i]
		}
	}
	return nil
}

func (l *lead) begins(data []byte) bool {
	if l.size == 0 || len(data) < 8*len(l.words) {
		return false
	}
	for i, word := range l.words {
		if binary.LittleEndian.Uint64(data[8*i:])&word.mask != word.masked {
			return false
		}
	}
	return true
}

// learn keeps text, which ends with the quote that opens the log's value.
func (l *leads) learn(text []byte, members []memberSpan) {
	if len(text) > maxLeadBytes {
		return
	}
	kept := &l.kept[l.next]
	l.next = (l.next + 1) % keptLeads
	*kept = lead{size: len(text), words: kept.words[:0], members: append(kept.members[:0], members...)}
	for i, c := range text {
		if i%8 == 0 {
			kept.words = append(kept.words, leadWord{})
		}
		mask := byte(0xff)
		if ascii.IsDigit(c) {
			mask = 0xf0 // Besides the digits this allows only ":;<=>?", which end no value.
		}
		word := &kept.words[i/8]
		word.masked |= uint64(c&mask) << (i % 8 * 8)
		word.mask |= uint64(mask) << (i % 8 * 8)
	}
}
