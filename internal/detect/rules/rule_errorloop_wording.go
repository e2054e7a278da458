package rules

import (
	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const (
	// recurring is how many passes must fail alike for their error to be more than chance.
	recurring = 2
	// An error that took turns with others replaces them only after so many times the
	// passes that open a loop.
	outlastsTurns = 4
)

// chooseError sets the error that a loop is known by, and so its problem. That changes when
// another error has taken over, and not while errors take turns.
func (c *candidate) chooseError(by *Controller, streaks []*counting.Streak) {
	if len(streaks) == 0 {
		return
	}
	latest, limits := streaks[len(streaks)-1], &by.thresholds.ErrorLoop
	if len(streaks) == 1 && (c.Error == "" || c.Error == latest.Error) {
		c.Error, c.Site, c.ErrorLoop.Latest, c.ErrorLoop.ByChance = latest.Error, latest.Site, "", false
		return
	}
	wordingOf := by.object.wordingOf
	passes, newest := map[string]int64{}, map[string]*counting.Streak{}
	for _, streak := range streaks {
		said := wordingOf(streak.Error)
		passes[said], newest[said] = passes[said]+streak.Passes, streak
	}
	known, last := wordingOf(c.Error), wordingOf(latest.Error)
	tookTurns := passes[last] > latest.Passes
	switch {
	case limits.metBy(latest) && (!tookTurns || latest.Passes >= outlastsTurns*limits.Passes),
		c.Error != "" && passes[known] == 0 && passes[last] > recurring:
		c.Error, c.Site, known, c.ErrorLoop.ByChance = latest.Error, latest.Site, last, false
	case c.Error == "", c.ErrorLoop.ByChance && passes[last] >= recurring:
		// Objects that meet the same errors in another order must choose the same one.
		known = last
		for said, count := range passes {
			if count >= recurring && (passes[known] < recurring || said < known) {
				known = said
			}
		}
		c.Error, c.Site, c.ErrorLoop.ByChance = newest[known].Error, newest[known].Site, passes[known] < recurring
	}
	if c.ErrorLoop.Latest = ""; known != last {
		c.ErrorLoop.Latest = latest.Error
	}
}

// wordingOf is an error without the parts that vary from one object or pass to the next.
func (o *Object) wordingOf(text string) string {
	return wording.OfProblem(text, o.identity.Name, o.identity.Namespace.Value)
}
