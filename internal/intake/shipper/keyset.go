package shipper

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// KeySet is a set of JSON keys. It is asked about every key of every line, so it rules most out
// without comparing them.
type KeySet struct {
	keys []string
	// endings marks a hash of the last bytes of each key, and of each of the envelopeMarks.
	endings [1 << endingBits]bool
}

const endingSize, endingBits = 4, 12

// NewKeySet returns the set of keys, each of which must have four bytes or more, or it panics.
func NewKeySet(keys []string) *KeySet {
	s := &KeySet{keys: keys}
	for _, key := range keys {
		s.endings[endingHash([]byte(key))] = true
	}
	for _, key := range envelopeMarks {
		s.endings[endingHash([]byte(`"`+key))] = true
	}
	return s
}

func endingHash(text []byte) uint32 {
	const goldenRatio = 0x9e3779b1
	return binary.LittleEndian.Uint32(text[len(text)-endingSize:]) * goldenRatio >> (32 - endingBits)
}

func (s *KeySet) has(key []byte) bool {
	return s != nil && len(key) >= endingSize && s.endings[endingHash(key)] && slices.Contains(s.keys, string(key))
}

// marksIn reports whether JSON may have one of the keys or envelopeMarks, at any depth. It looks
// only at what stands before each colon.
func (s *KeySet) marksIn(json []byte) bool {
	for pos := 0; ; pos++ {
		next := bytes.IndexByte(json[pos:], ':')
		if next < 0 {
			return false
		}
		if pos += next; s.endsInMark(json[:pos]) {
			return true
		}
	}
}

// endsInMark reports whether text ends with such a key, in quotes.
func (s *KeySet) endsInMark(text []byte) bool {
	last := len(text) - 1
	for last > 0 && text[last] <= ' ' {
		last--
	}
	if last < endingSize || text[last] != '"' || !s.endings[endingHash(text[:last])] {
		return false
	}
	key := text[bytes.LastIndexByte(text[:last], '"')+1 : last]
	return s.has(key) || slices.Contains(envelopeMarks, string(key))
}

// WatchFor makes Scan look out for top-level keys that mean nothing to a shipper.
func (r *Reader) WatchFor(keys *KeySet) { r.watch = keys }

// SawWatchedKey reports whether the scanned object, complete or not, has such a key.
func (r *Reader) SawWatchedKey() bool { return r.envelope.watched }
