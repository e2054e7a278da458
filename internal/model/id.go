package model

import (
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// ID identifies an object, an incident or a problem. It is 16 hex digits in text.
// The type is signed so that it is a Postgres bigint as it stands.
type ID int64

// NewID derives an ID from the parts that make up an identity. IDs are stored,
// so the derivation must never change.
func NewID(parts ...string) ID {
	var scratch [256]byte
	joined := scratch[:0]
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	return ID(xxhash.Sum64(joined) >> 1)
}

// ParseID reads the text form of an ID.
func ParseID(text string) (ID, error) {
	value, err := strconv.ParseUint(text, 16, 63)
	if err != nil || len(text) != 16 {
		return 0, fmt.Errorf("%q is not an id: want 16 hex digits", text)
	}
	return ID(value), nil
}

func (id ID) String() string { return fmt.Sprintf("%016x", int64(id)) }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}
