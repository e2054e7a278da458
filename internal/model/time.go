package model

import (
	"encoding/json"
	"time"
)

// Time is nanoseconds since the Unix epoch. Zero is no time at all. A log that gives
// only the time since its process started counts from one second after the epoch:
// such times have a rate but no date.
type Time int64

// earliestDate separates dates from times that count from a process's start.
const earliestDate = Time(946684800 * time.Second) // 2000-01-01

// At converts a wall-clock time.
func At(t time.Time) Time { return Time(t.UnixNano()) }

// Dated reports whether t is a point on the calendar.
func (t Time) Dated() bool { return t >= earliestDate }

// UTC converts t to a wall-clock time.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t-earlier.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t - earlier) }

// Sooner returns the earlier of two deadlines, where zero is no deadline.
func Sooner(a, b Time) Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// MarshalJSON gives RFC 3339 in UTC, or null for a time with no date.
func (t Time) MarshalJSON() ([]byte, error) {
	if !t.Dated() {
		return []byte("null"), nil
	}
	return t.UTC().MarshalJSON()
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Time) UnmarshalJSON(data []byte) error {
	var parsed time.Time
	if err := json.Unmarshal(data, &parsed); err != nil {
		return err
	}
	*t = 0
	if !parsed.IsZero() {
		*t = At(parsed)
	}
	return nil
}
