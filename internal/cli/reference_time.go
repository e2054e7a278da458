package cli

import (
	"context"
	"errors"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// A date is looked for in the first dateSample bytes of the first dateFiles files.
const (
	dateSample = 256 << 10
	dateFiles  = 50
)

var errSampled = errors.New("sampled")

// findReferenceTime returns a full date from the input, from which klog's lines take their year, or
// zero. It skips streams, which cannot be read twice.
func (c *command) findReferenceTime(ctx context.Context, files []file) model.Time {
	var found dateFinder
	for _, f := range files[:min(len(files), dateFiles)] {
		if f.stream || found.date != 0 {
			continue
		}
		left := dateSample
		// Errors are reported later, when the file is read in full.
		_ = c.read(ctx, f, &found, func(n int) error {
			if left -= n; left < 0 || found.date != 0 {
				return errSampled
			}
			return nil
		})
	}
	return found.date
}

// dateFinder is a sink that keeps the first date that it sees.
type dateFinder struct{ date model.Time }

func (d *dateFinder) Record(record *intake.Record) {
	switch {
	case d.date != 0:
	case record.Time.Dated():
		d.date = record.Time
	case !record.Audit:
		d.date = parse.FirstDate(record.Text)
	}
}

func (*dateFinder) Skip(intake.Fault) {}
