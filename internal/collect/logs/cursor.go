package logs

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// disorder is how far back in time a log may step, since stdout and stderr are stamped separately.
const disorder = 100 * time.Millisecond

// cursor is how far a container's log has been read, across its restarts. The API resumes only at
// a whole second, so each response begins with lines that were read before.
type cursor struct {
	// start is where reading began.
	start model.Time
	// The last line that was read is the count-th in a row with the time last.
	last  model.Time
	count int
	// latest is the highest time that was read.
	latest model.Time
}

// sinceTime is where the next response must begin, to hold the last line that was read.
func (c *cursor) sinceTime() string {
	return max(c.start, c.last.Add(-disorder)).UTC().Format(time.RFC3339)
}

func (c *cursor) advance(at model.Time) {
	if at != c.last {
		c.last, c.count = at, 0
	}
	c.count++
	c.latest = max(c.latest, at)
}

// overlap finds where the lines that were read before end, in one response.
type overlap struct {
	cursor
	// found is set once the last line that was read has come again. A response without that line
	// is from another file: the container has restarted, or its log was rotated.
	found bool
}

// repeats reports whether the response's next line, of the time at, was read before.
func (o *overlap) repeats(at model.Time) bool {
	if o.count == 0 || at > o.latest {
		o.count = 0
		return false
	}
	if at == o.last {
		o.count--
		o.found = o.count == 0
	}
	return true
}
