// Package timestamp reads the times that shippers and container runtimes put around a line. Every
// function returns zero for text that is not a time from 2000 to 2099.
package timestamp

import (
	"bytes"
	"strconv"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// A number outside this range is a count or a shipper's marker, and not a date.
const (
	earliestSecond = 946684800  // 2000-01-01
	latestSecond   = 4102444800 // 2100-01-01
)

// FromJSON reads a JSON value in any of the date formats that shippers write.
func FromJSON(value []byte) model.Time {
	text := jsonscan.Bare(value)
	if at := Parse(text); at != 0 {
		return at
	}
	return ParseEpoch(text)
}

// Parse reads RFC 3339. It also takes a space for the T, and no zone for UTC.
func Parse(text []byte) model.Time {
	var scratch [40]byte
	if len(text) < len(time.DateTime) || len(text) >= len(scratch) || text[4] != '-' || text[13] != ':' {
		return 0
	}
	stamp := append(scratch[:0], text...)
	stamp[len(time.DateOnly)] = 'T'
	if ascii.IsDigit(stamp[len(stamp)-1]) && !bytes.ContainsAny(stamp[len(time.DateTime):], "+-") {
		stamp = append(stamp, 'Z')
	}
	// time.Parse, unlike UnmarshalText, lets its argument stay on the stack.
	at, err := time.Parse(time.RFC3339, string(stamp))
	if err != nil {
		return 0
	}
	return Unix(at.Unix(), int64(at.Nanosecond()))
}

// Cache remembers the last whole second that it parsed, since most lines share it with the line
// before. The zero value is ready to use.
type Cache struct {
	text [len(time.DateTime)]byte
	time model.Time
}

// Parse gives the same result as the function [Parse].
func (s *Cache) Parse(text []byte) model.Time {
	const whole, nanoDigits = len(s.text), 9
	if len(text) < whole+len(".0Z") || len(text) > whole+len(".Z")+nanoDigits || text[whole] != '.' || text[len(text)-1] != 'Z' {
		return Parse(text)
	}
	var nanos model.Time
	fraction := text[whole+1 : len(text)-1]
	for _, c := range fraction {
		if nanos = nanos*10 + model.Time(c-'0'); !ascii.IsDigit(c) {
			return 0
		}
	}
	for range nanoDigits - len(fraction) {
		nanos *= 10
	}
	if s.text != [whole]byte(text) {
		s.text, s.time = [whole]byte(text), Parse(text[:whole])
	}
	if s.time == 0 {
		return 0
	}
	return s.time + nanos
}

// ParseEpoch reads seconds, milliseconds, microseconds or nanoseconds since 1970, and tells which
// by the number of digits. It keeps decimals exact, which a float64 would not.
func ParseEpoch(text []byte) model.Time {
	if len(text) == 0 || len(text) > 32 || !ascii.IsDigit(text[0]) {
		return 0
	}
	if bytes.ContainsAny(text, "eE") {
		value, err := strconv.ParseFloat(string(text), 64)
		if err != nil || value > latestSecond*1e9 {
			return 0
		}
		return ParseEpoch(strconv.AppendFloat(nil, value, 'f', -1, 64))
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	const secondDigits, nanoDigits = 10, 19
	if len(whole) < secondDigits || len(whole) > nanoDigits || (len(whole)-secondDigits)%3 != 0 ||
		!ascii.AllDigits(whole) || len(fraction) > 0 && !ascii.AllDigits(fraction) {
		return 0
	}
	var digits [nanoDigits]byte
	copy(digits[copy(digits[:], whole):], fraction)
	var nanos uint64
	for _, digit := range digits {
		nanos = nanos*10 + uint64(digit&15)
	}
	return Unix(int64(nanos/1e9), int64(nanos%1e9))
}

// Unix returns the time at seconds and nanos since 1970.
func Unix(seconds, nanos int64) model.Time {
	if seconds < earliestSecond || seconds >= latestSecond {
		return 0
	}
	return model.Time(seconds*1e9 + nanos)
}
