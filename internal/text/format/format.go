// Package format writes counts, sizes, durations, rates, times and untrusted text for
// people, so that the terminal and the pages say the same thing the same way.
package format

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Count groups the digits of n: "1,797".
func Count[N ~int | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Plural counts a regular noun: "1 object", "1,200 passes".
func Plural[N ~int | ~int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

// Bytes gives a size in decimal units: "512 B", "1.4 MB". Unlike [humanize.Bytes], it
// rounds as [Rate] does, to "1 MB" and not "1.0 MB" or "1000 kB".
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return rounded(size) + " " + units[0]
}

// Duration gives at most two units, rounded down: "250 ms", "42 s", "6 min 41 s", "3 d".
// A negative duration is taken as none.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Millisecond:
		return "0 s"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return twoUnits(int64(d/time.Second), 60, "min", "s")
	case d < day:
		return twoUnits(int64(d/time.Minute), 60, "h", "min")
	default:
		return twoUnits(int64(d/time.Hour), 24, "d", "h")
	}
}

func twoUnits(n, per int64, large, small string) string {
	if n%per == 0 {
		return fmt.Sprintf("%d %s", n/per, large)
	}
	return fmt.Sprintf("%d %s %d %s", n/per, large, n%per, small)
}

// Rate gives a rate in the unit that keeps it short: "20/s", "4.5/min", "6/h".
func Rate(perMinute float64) string {
	switch {
	case perMinute >= 120:
		return rounded(perMinute/60) + "/s"
	case perMinute >= 1:
		return rounded(perMinute) + "/min"
	default:
		return rounded(perMinute*60) + "/h"
	}
}

// rounded keeps one decimal below ten, and none above.
func rounded(value float64) string {
	if value < 10 {
		return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
	}
	return Count(int64(math.Round(value)))
}

// Time gives "2026-03-02 10:00:00 UTC", or nothing for a time with no date.
func Time(t model.Time) string {
	if !t.Dated() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

// Span gives "2026-03-02 10:00:00 to 10:06:41 UTC", repeating the date only where it
// changes, or nothing unless both times have a date.
func Span(first, last model.Time) string {
	if !first.Dated() || !last.Dated() {
		return ""
	}
	from, to := first.UTC(), last.UTC()
	switch {
	case from.Unix() == to.Unix():
		return Time(first)
	case from.Format(time.DateOnly) == to.Format(time.DateOnly):
		return from.Format(time.DateTime) + " to " + to.Format(time.TimeOnly) + " UTC"
	default:
		return from.Format(time.DateTime) + " to " + Time(last)
	}
}

// Ago tells how long before now t was, in one unit: "just now", "5 min ago".
// It is empty for a time with no date.
func Ago(t model.Time, now time.Time) string {
	if !t.Dated() {
		return ""
	}
	age := now.Sub(t.UTC())
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if age >= unit {
			return Duration(age.Truncate(unit)) + " ago"
		}
	}
	return "just now"
}
