package query

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
)

// ErrBadCursor means that a cursor did not come from the same list in the same order.
var ErrBadCursor = errors.New(`want the "next" of an earlier page of the same list and sort`)

// encodeCursor names the row after which the next page starts, by its sort keys.
// The scope keeps a cursor from being used on another list or order.
func encodeCursor(scope string, keys []int64) string {
	text := []byte(scope)
	for _, key := range keys {
		text = strconv.AppendInt(append(text, ':'), key, 36)
	}
	return base64.RawURLEncoding.EncodeToString(text)
}

func decodeCursor(cursor, scope string, keyCount int) ([]int64, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	parts := strings.Split(string(text), ":")
	if err != nil || parts[0] != scope || len(parts) != 1+keyCount {
		return nil, ErrBadCursor
	}
	keys := make([]int64, keyCount)
	for i, part := range parts[1:] {
		if keys[i], err = strconv.ParseInt(part, 36, 64); err != nil {
			return nil, ErrBadCursor
		}
	}
	return keys, nil
}
