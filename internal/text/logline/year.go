package logline

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// zoneSlack allows for klog's clock being a local one, ahead of UTC.
	zoneSlack = 24 * time.Hour
	// leapSpan is the most years between two leap years.
	leapSpan = 8
)

// readKlogStamp reads "0102 15:04:05.000000" as a time in 2000, a leap year, so that every
// date is valid. The width is zero for any other text.
func readKlogStamp(text []byte) (Stamp, int) {
	const layout = "0102 15:04:05"
	if len(text) < len(layout) || text[4] != ' ' || text[7] != ':' || text[10] != ':' {
		return Stamp{}, 0
	}
	var dated [len("2000-01-02 15:04:05.000000000")]byte
	head := append(append(append(append(dated[:0], "2000-"...), text[:2]...), '-'), text[2:4]...)
	n := len(head) + copy(dated[len(head):], text[4:])
	stamp, width := readCalendar(dated[:n])
	if stamp.Time == 0 {
		return Stamp{}, 0
	}
	stamp.Yearless = true
	return stamp, width - len("2000--")
}

// Nearest moves t to the year that brings it closest to reference.
func Nearest(t, reference model.Time) model.Time {
	year, best := reference.UTC().Year(), model.Time(0)
	for reach := 1; best == 0 && reach <= leapSpan; reach *= 2 {
		for candidate := year - reach; candidate <= year+reach; candidate++ {
			if moved := inYear(t, candidate); moved != 0 && (best == 0 || moved.Sub(reference).Abs() < best.Sub(reference).Abs()) {
				best = moved
			}
		}
	}
	return best
}

// Latest moves t to the latest year in which it is not in the future.
func Latest(t model.Time, now time.Time) model.Time {
	limit := now.Add(zoneSlack).UTC()
	for year := limit.Year(); year >= limit.Year()-leapSpan; year-- {
		if moved := inYear(t, year); moved != 0 && moved <= model.At(limit) {
			return moved
		}
	}
	return 0
}

// inYear moves t to a year. It returns zero if the year is not plausible or lacks t's day.
func inYear(t model.Time, year int) model.Time {
	const day = model.Time(24 * time.Hour)
	_, month, date := t.UTC().Date()
	midnight := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	if !plausible(midnight.Unix()) || midnight.Day() != date {
		return 0
	}
	return model.At(midnight) + t%day
}
