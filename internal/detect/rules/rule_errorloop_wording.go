package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const (
	// recurring is how many passes must fail alike for their error to be more than chance.
	recurring = 2
	// An error that took turns with others replaces them only after so many times the
	// passes that open a loop.
	outlastsTurns = 4
	// keptErrorCounts is how many wordings a loop counts its passes by.
	keptErrorCounts = 8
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

// quoteFirstFailure replaces a loop's raw lines by the first that had its error. The caller adds the
// present line.
func (c *candidate) quoteFirstFailure(o *Object, streaks []*counting.Streak, present *model.Observation) {
	c.Evidence = nil
	for _, streak := range streaks {
		if streak.Last >= c.First && o.wordedAlike(streak.Error, c.Error) {
			c.Evidence = slices.DeleteFunc(slices.Clone(streak.Evidence), func(line model.Evidence) bool { return line == present.Evidence() })
			return
		}
	}
}

// replaceError sets a candidate's error, and drops the raw lines that showed another.
func (o *Object) replaceError(c *candidate, text string) {
	if c.Error != "" && text != "" && !o.wordedAlike(c.Error, text) {
		c.Evidence = nil
	}
	c.Error = text
}

func (o *Object) wordedAlike(a, b string) bool { return a == b || o.wordingOf(a) == o.wordingOf(b) }

// wordingOf is an error without the parts that vary from one object or pass to the next.
func (o *Object) wordingOf(text string) string {
	return wording.OfProblem(text, o.identity.Name, o.identity.Namespace.Value)
}

// wordingID is the hash of an error's wording.
func (c *Controller) wordingID(text string) model.ID {
	if c.lastWording == 0 || text != c.lastError {
		c.lastError, c.lastWording = text, model.NewID(c.object.wordingOf(text))
	}
	return c.lastWording
}

// errorCount is how many of a loop's passes logged one wording.
type errorCount struct {
	Wording model.ID `cbor:"Wording"`
	Passes  int64    `cbor:"Passes"`
	// Latest is the number of the last of them within the loop, since a pass may log an error twice.
	Latest int64 `cbor:"Latest"`
}

// countError counts the loop's latest pass for a line's error. The passes that led up to the loop
// are taken from their streaks.
func (c *candidate) countError(by *Controller, pass *counting.Pass, line *model.Observation) {
	state := c.ErrorLoop
	if state.Errors == nil {
		streaks := by.Outcomes.Streaks(pass)
		for i, streak := range slices.Backward(streaks) {
			passes := min(streak.Passes, c.Count-state.Counted)
			count := state.countOf(by.wordingID(streak.Error))
			if count.Passes, state.Counted = count.Passes+passes, state.Counted+passes; i == len(streaks)-1 {
				count.Latest = c.Count
			}
		}
	} else if !pass.FailureReported {
		state.Counted++
	}
	if count := state.countOf(by.wordingID(line.Detail.Error)); count.Latest != c.Count {
		count.Passes, count.Latest = count.Passes+1, c.Count
	}
}

// countOf returns a wording's count. A new one may replace the one that was seen longest ago.
func (s *errorLoopState) countOf(said model.ID) *errorCount {
	count := errorCount{Wording: said}
	if at := slices.IndexFunc(s.Errors, func(known errorCount) bool { return known.Wording == said }); at >= 0 {
		count = s.Errors[at]
		s.Errors = slices.Delete(s.Errors, at, at+1)
	} else if len(s.Errors) == keptErrorCounts {
		s.Counted -= s.Errors[0].Passes
		s.Errors = slices.Delete(s.Errors, 0, 1)
	}
	s.Errors = append(s.Errors, count)
	return &s.Errors[len(s.Errors)-1]
}

// shareOfError says how many of a loop's passes had the error that it is known by, unless all did.
func (r report) shareOfError() string {
	loop, state := r.candidate, r.candidate.ErrorLoop
	said, passes := model.NewID(r.object.wordingOf(loop.Error)), int64(0)
	if at := slices.IndexFunc(state.Errors, func(known errorCount) bool { return known.Wording == said }); at >= 0 {
		passes = state.Errors[at].Passes
	}
	switch {
	case loop.Error == "" || state.Errors == nil || passes >= loop.Count:
		return ""
	case passes == 0 || state.Counted < loop.Count:
		return ", at least " + format.Count(max(1, passes)) + " of them with"
	}
	return ", " + format.Count(passes) + " of them with"
}
