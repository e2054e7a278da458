package shipper

import "slices"

// KeySet is a set of JSON keys. It is asked about every key of every line, so it rules most out by
// their first byte and length.
type KeySet struct {
	keys    []string
	lengths [256]uint64
}

// NewKeySet returns the set of keys, none of which may be empty.
func NewKeySet(keys []string) *KeySet {
	s := &KeySet{keys: keys}
	for _, key := range keys {
		s.lengths[key[0]] |= 1 << (len(key) % 64)
	}
	return s
}

func (s *KeySet) has(key []byte) bool {
	return s != nil && len(key) > 0 && s.lengths[key[0]]&(1<<(len(key)%64)) != 0 && slices.Contains(s.keys, string(key))
}

// WatchFor makes Scan look out for top-level keys that mean nothing to a shipper.
func (r *Reader) WatchFor(keys *KeySet) { r.watch = keys }

// SawWatchedKey reports whether the scanned object, complete or not, has such a key.
func (r *Reader) SawWatchedKey() bool { return r.envelope.watched }
