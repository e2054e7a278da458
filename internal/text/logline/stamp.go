package logline

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Stamp is the time that a line states. The zero Stamp is no time.
type Stamp struct {
	Time model.Time
	// WholeSeconds is true where the line gives no fraction of a second.
	WholeSeconds bool
	// Yearless is true if the line gives no year. Time is then in the year 2000, until
	// [Nearest] or [Latest] moves it.
	Yearless bool
}

// The range of plausible times, in seconds since the epoch.
const (
	year2000 = 946684800
	year2200 = 7258118400
)

// Plausible reports whether t lies between the years 2000 and 2200.
func Plausible(t model.Time) bool { return plausible(int64(t) / 1e9) }

func plausible(seconds int64) bool { return seconds >= year2000 && seconds < year2200 }

func newStamp(seconds, nanos int64, wholeSeconds bool) Stamp {
	if !plausible(seconds) {
		return Stamp{}
	}
	return Stamp{Time: model.Time(seconds*1e9 + nanos), WholeSeconds: wholeSeconds}
}

// wholeStamp reads text that holds a time and nothing else.
func wholeStamp(text []byte) Stamp {
	if stamp, width := readStamp(text); width == len(text) || string(text[width:]) == " +0000 UTC" {
		return stamp
	}
	return Stamp{}
}

// readStamp reads the time that text begins with. The width covers whatever has the shape of a
// time, even if it is not plausible and the Stamp is zero.
func readStamp(text []byte) (stamp Stamp, width int) {
	if len(text) == 0 || !isDigit(text[0]) {
		return Stamp{}, 0
	}
	if len(text) >= len(time.DateTime) && (text[4] == '-' || text[4] == '/') && text[7] == text[4] {
		return readCalendar(text)
	}
	return readEpoch(text)
}

// readCalendar reads ISO 8601 and its relatives. A time with no zone is UTC.
func readCalendar(text []byte) (Stamp, int) {
	year, month, day := number(text[0:4]), number(text[5:7]), number(text[8:10])
	hour, minute, second := number(text[11:13]), number(text[14:16]), number(text[17:19])
	if min(year, month, day, hour, minute, second) < 0 || text[13] != ':' || text[16] != ':' {
		return Stamp{}, 0
	}
	width := len(time.DateTime)
	var fraction []byte
	if width < len(text) && (text[width] == '.' || text[width] == ',') {
		fraction = leadingDigits(text[width+1:])
		width += 1 + len(fraction)
	}
	offset, zoneWidth := readZone(text[width:])
	width += zoneWidth
	if month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 60 {
		return Stamp{}, width
	}
	local := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	return newStamp(local.Unix()-int64(offset), padded(fraction, 9), len(fraction) == 0), width
}

// readZone reads "Z", "+05", "+0530" or "+05:30", and gives the offset in seconds.
func readZone(text []byte) (offset, width int) {
	if len(text) > 0 && text[0] == 'Z' {
		return 0, 1
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' || number(text[1:3]) < 0 {
		return 0, 0
	}
	offset, width = number(text[1:3])*3600, 3
	minutes := width
	if minutes < len(text) && text[minutes] == ':' {
		minutes++
	}
	if len(leadingDigits(text[minutes:])) == 2 {
		offset, width = offset+number(text[minutes:minutes+2])*60, minutes+2
	}
	if text[0] == '-' {
		offset = -offset
	}
	return offset, width
}

// readEpoch reads a count of seconds, milliseconds, microseconds or nanoseconds. The number of
// digits gives the unit. It does not use a float, which would round them.
func readEpoch(text []byte) (Stamp, int) {
	whole := leadingDigits(text)
	width, magnitude := len(whole), len(whole)
	var fraction []byte
	if width < len(text) && text[width] == '.' {
		fraction = leadingDigits(text[width+1:])
		width += 1 + len(fraction)
	}
	if width+2 < len(text) && text[width]|0x20 == 'e' {
		if width++; text[width] == '+' {
			width++
		}
		exponent := leadingDigits(text[width:min(width+2, len(text))])
		width, magnitude = width+len(exponent), magnitude+number(exponent)
	}
	// Plausible seconds have 9 or 10 digits, and each finer unit adds three.
	if magnitude < 9 || magnitude > 19 || magnitude%3 == 2 {
		return Stamp{}, width
	}
	var buffer [19]byte
	digits := buffer[:copy(buffer[:], whole)]
	digits = buffer[:len(digits)+copy(buffer[len(digits):], fraction)]
	places := 9 + magnitude%3
	subsecond := digits[min(places, len(digits)):]
	return newStamp(padded(digits, places), padded(subsecond, 9), magnitude <= 10 && len(subsecond) == 0), width
}

// padded returns the number that the first n digits make, with zeros for missing ones.
func padded(digits []byte, n int) int64 {
	var value int64
	for i := range n {
		if value *= 10; i < len(digits) {
			value += int64(digits[i] - '0')
		}
	}
	return value
}

// number returns the value of a few digits, or -1 if there is anything else among them.
func number(digits []byte) int {
	value := 0
	for _, c := range digits {
		if !isDigit(c) {
			return -1
		}
		value = value*10 + int(c-'0')
	}
	return value
}
