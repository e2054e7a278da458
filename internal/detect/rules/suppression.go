package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// One fault is one incident. Where a fault trips several rules on an object, the candidate
// that accounts for the others suppresses them, and takes on their severity.

// effectSlack is how far an effect may begin before its cause, or outlast it.
const effectSlack = 5 * time.Minute

func (c *candidate) maySuppress(other *candidate) bool {
	return slices.Contains(c.rule.suppresses, other.Type)
}

// suppressedBy returns the candidate that accounts for c, or nil.
func (o *Object) suppressedBy(c *candidate) *candidate {
	for _, other := range o.Candidates {
		if !other.pending() && other.maySuppress(c) && other.rule.hooks.accountsFor(o, other, c) {
			return other
		}
	}
	return nil
}

func (c *candidate) overlaps(other *candidate) bool {
	return c.First <= other.EndsAt && other.First <= c.EndsAt
}

// within reports whether c lies in the other's span of time, give or take effectSlack.
func (c *candidate) within(other *candidate) bool {
	return c.overlaps(other) && c.First >= other.First.Add(-effectSlack) && c.Last <= other.Last.Add(effectSlack)
}

// severities returns the highest and the current severity of c and the candidates that it suppresses.
func (o *Object) severities(c *candidate) (highest, current model.Severity) {
	highest, current = c.Highest, c.Current
	if c.rule.hooks.isHarmless(o, c) {
		return model.SeverityInfo, min(current, model.SeverityInfo)
	}
	for _, effect := range o.Candidates {
		if o.suppressedBy(effect) == c {
			highest = max(highest, effect.Highest)
			if !c.Ended {
				current = max(current, effect.Current)
			}
		}
	}
	return highest, current
}
