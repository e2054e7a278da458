package shipper

import (
	"encoding/binary"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	// One shipper writes a few prefixes: one for each stream and each length of a time.
	cachedPrefixes   = 6
	maxPrefixBytes   = 256
	maxPrefixMembers = 8
)

// envelopePrefix is the start of an envelope, up to the value of its "log" member. A shipper's
// next record starts the same apart from the digits, so its members are at the same offsets and
// need no scan.
type envelopePrefix struct {
	size    int
	words   []maskedWord
	members []memberSpan
}

// maskedWord is eight bytes of a prefix, with a mask that lets its digits vary.
type maskedWord struct{ masked, mask uint64 }

type memberSpan struct{ keyFrom, keyTo, valueFrom, valueTo int }

// prefixCache holds the latest prefixes.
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

// learn caches text, which ends with the opening quote of the "log" member's value.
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
			mask = 0xf0 // This also matches ":;<=>?", none of which can end a value.
		}
		word := &kept.words[i/8]
		word.masked |= uint64(c&mask) << (i % 8 * 8)
		word.mask |= uint64(mask) << (i % 8 * 8)
	}
}
