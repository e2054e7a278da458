package shipper

import (
	"encoding/binary"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	// A shipper has a few leads: one for each stream, and for each length of a time.
	cachedPrefixes   = 6
	maxPrefixBytes   = 256
	maxPrefixMembers = 8
)

// envelopePrefix is how an envelope begins, up to the value of its log member. A shipper's next
// record begins the same but for the digits, and so has its members in the same places.
type envelopePrefix struct {
	size    int
	words   []maskedWord
	members []memberSpan
}

// maskedWord is eight bytes, with a mask that lets the digits among them vary.
type maskedWord struct{ masked, mask uint64 }

type memberSpan struct{ keyFrom, keyTo, valueFrom, valueTo int }

// prefixCache are those seen lately.
type prefixCache struct {
	kept [cachedPrefixes]envelopePrefix
	next int
}

func (l *prefixCache) find(data []byte) *envelopePrefix {
	for i := range l.kept {
		if l.kept[i].matches(data) {
			return &l.kept[i]
		}
	}
	return nil
}

func (l *envelopePrefix) matches(data []byte) bool {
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
func (l *prefixCache) learn(text []byte, members []memberSpan) {
	if len(text) > maxPrefixBytes {
		return
	}
	kept := &l.kept[l.next]
	l.next = (l.next + 1) % cachedPrefixes
	*kept = envelopePrefix{size: len(text), words: kept.words[:0], members: append(kept.members[:0], members...)}
	for i, c := range text {
		if i%8 == 0 {
			kept.words = append(kept.words, maskedWord{})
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
