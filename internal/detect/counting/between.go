package counting

import "github.com/loopwatch/loopwatch/internal/model"

// An operator whose passes have ids may also work on an object between them, as a poller does.
// Those failures add no pass, but can make an error loop.

func (s *stream) failsBetweenPasses(line *model.Observation) bool {
	action, last := line.Signature.Action, &s.Current
	return s.HasIDs && !line.Signature.HasPass && (action == model.ActionError || action == model.ActionFailure) &&
		line.Detail != nil && line.Detail.Rejected == nil && (last.Ended || last.Failed) && line.Time.Sub(last.Last) > trailingLines
}

// failBetweenPasses takes lines that follow each other closely for one failure.
func (t *Tracker) failBetweenPasses(s *stream, line *model.Observation) {
	if line.Time.Sub(s.FailedBetween) > trailingLines {
		t.settle(&s.Current)
		attempt := Pass{Open: true, Began: line.Time, Last: line.Time, Failed: true}
		t.fail(&attempt, line)
		t.settle(&attempt)
	}
	s.FailedBetween = line.Time
}
