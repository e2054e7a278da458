package counting

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// keptWordings is how many of the first pass's ways to word its failure are remembered.
const keptWordings = 4

// Streak is passes in a row that failed with one wording.
type Streak struct {
	// Wordings are hashes from the first pass, which may have told its failure in several ways.
	Wordings []model.ID       `cbor:"Wordings"`
	Error    string           `cbor:"Error"`
	Site     string           `cbor:"Site"`
	First    model.Time       `cbor:"First"`
	Last     model.Time       `cbor:"Last"`
	Passes   int64            `cbor:"Passes"`
	Evidence []model.Evidence `cbor:"Evidence,omitempty"`
}

// extendStreak adds a failed pass to the running streak if the line has one of its wordings.
// Otherwise the pass starts a new streak, which takes over once the pass is over.
func (t *Tracker) extendStreak(pass *Pass, line *model.Observation) {
	if pass.InStreak {
		return
	}
	key, running := t.options.Key, t.Outcomes.Streak
	said := model.NewID(wording.Of(line.Detail.Error, key.Name, key.Namespace.Value))
	if running != nil && slices.Contains(running.Wordings, said) && line.Time.Sub(running.Last) <= t.options.MaxGap {
		pass.InStreak, pass.NewStreak = true, nil
		running.Passes++
		running.Last = line.Time
		return
	}
	if pass.NewStreak == nil {
		pass.NewStreak = &Streak{First: line.Time, Passes: 1}
	}
	pass.NewStreak.add(said, line)
}

func (s *Streak) add(said model.ID, line *model.Observation) {
	if len(s.Wordings) < keptWordings && !slices.Contains(s.Wordings, said) {
		s.Wordings = append(s.Wordings, said)
	}
	// The framework's closing line has the whole chain of errors, and the operator's own line has the site.
	if s.Error == "" || endsPass(line.Signature.Action) {
		s.Error = line.Detail.Error
	}
	if s.Site == "" {
		s.Site = line.Detail.Site
	}
	if len(s.Evidence) == 0 && line.Text != "" {
		s.Evidence = []model.Evidence{line.Evidence()}
	}
	s.Last = line.Time
}
