package history

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// rewriteAfter is how long checkpoints may stay outdated. Late lines seldom come alone, and they
// would each rewrite every later segment.
const rewriteAfter = 10 * time.Minute

// outdatedCheckpoints tells that late lines are missing from the checkpoints of some sealed segments.
// The head's is always current.
type outdatedCheckpoints struct {
	// after is the Until of the last segment whose checkpoint is current.
	after     model.Time
	rewriteAt model.Time
}

// OutdatedAfter returns the Until of the last segment that a replay can start from, if there are
// later ones that it cannot. Retention must keep that segment.
func (h *History) OutdatedAfter() (until model.Time, outdated bool) {
	if h.outdated == nil {
		return 0, false
	}
	return h.outdated.after, true
}
