// Package explain has the parts that every rule uses to put an incident into words.
package explain

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// maxQuoted is how much of an error a sentence quotes, in bytes.
const maxQuoted = 160

// Draft is an incident that is being put into words.
type Draft struct {
	*model.Incident
}

// Observe adds a sentence on what the evidence shows.
func (d Draft) Observe(text string, args ...any) {
	d.Observed = append(d.Observed, fmt.Sprintf(text, args...))
}

// Quote adds an error in full, if [Because] has to shorten it.
func (d Draft) Quote(text string) {
	if len(text) > maxQuoted {
		d.Observe("The error: %s.", strings.TrimRight(strings.Join(strings.Fields(text), " "), "."))
	}
}

// Infer adds a sentence on what is concluded from the evidence.
func (d Draft) Infer(text string) { d.Inferred = append(d.Inferred, text) }

// Need adds a sentence on a source that would settle what is left open.
func (d Draft) Need(text string) { d.Missing = append(d.Missing, text) }

// Pace gives the incident's length and rate, such as " in 5 min (12/min)", or nothing where they are not known.
func (d Draft) Pace() string {
	if d.PerMinute == nil {
		return ""
	}
	span, rate := d.LastSeen.Sub(d.FirstSeen), *d.PerMinute
	if rate < 1 { // PerMinute has one decimal, which is too coarse for a rate by the hour.
		rate = float64(d.Count-1) / span.Minutes()
	}
	return fmt.Sprintf(" in %s (%s)", format.Duration(span), format.Rate(rate))
}

// Because gives a colon and an error, shortened to fit the end of a sentence, or nothing for no error.
func Because(text string) string {
	if text == "" {
		return ""
	}
	return ": " + wording.Shorten(strings.TrimRight(strings.Join(strings.Fields(text), " "), "."), maxQuoted)
}

// At gives " at" and a time, or nothing for a time with no date.
func At(t model.Time) string {
	if !t.Dated() {
		return ""
	}
	return " at " + format.Time(t)
}

// Writers lists up to most writers by their short names.
func Writers(writers []string, most int) string {
	short := make([]string, len(writers))
	for i, name := range writers {
		short[i] = format.Writer(name)
	}
	return format.List(short, most)
}
