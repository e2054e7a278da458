package detect

import (
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ReusedResults returns the results that were not evaluated again, and what doing so gives.
func (e Evidence) ReusedResults(config *rules.Config, now model.Time) (reused, again []Result) {
	a := e.evaluateKeys("test", config, now)
	for i, final := range a.final {
		if final {
			reused, again = append(reused, a.results[i]), append(again, a.evaluate(i, config, a.lookup, new(buffer)))
		}
	}
	return reused, again
}
