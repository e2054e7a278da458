package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const (
	// passPatience is how long a pass with no end line may go on before it counts as over.
	passPatience = 10 * time.Minute
	maxWordings  = 4
	keptErrors   = 3
)

// record is how one controller's passes on an object have turned out.
type record struct {
	// Streak is the latest run of failed passes, until one succeeds.
	Streak *streak `cbor:"Streak,omitempty"`
	// Failed is the latest failure other than a conflict, and Errors the latest distinct texts.
	Failed model.Time `cbor:"Failed,omitempty"`
	Errors []string   `cbor:"Errors,omitempty"`
	// CleanSince and Clean are the first and the latest pass that succeeded after it.
	CleanSince model.Time `cbor:"CleanSince,omitempty"`
	Clean      model.Time `cbor:"Clean,omitempty"`
	// Claimed is the start of the latest of those that said so itself, and ClaimedSince
	// that of the first in its unbroken run. Claiming tells that the run goes on.
	Claimed      model.Time `cbor:"Claimed,omitempty"`
	ClaimedSince model.Time `cbor:"ClaimedSince,omitempty"`
	Claiming     bool       `cbor:"Claiming,omitempty"`
	// LogsClean tells that a pass shows in the log even when nothing goes wrong.
	LogsClean bool `cbor:"LogsClean,omitempty"`
}

// streak is passes in a row that failed with one wording.
type streak struct {
	// Wordings are those of the first pass, which may have told its failure in several ways.
	Wordings []model.ID       `cbor:"Wordings"`
	Error    string           `cbor:"Error"`
	Site     string           `cbor:"Site"`
	First    model.Time       `cbor:"First"`
	Last     model.Time       `cbor:"Last"`
	Passes   int64            `cbor:"Passes"`
	Evidence []model.Evidence `cbor:"Evidence,omitempty"`
}

// failed takes a line that tells of a failure other than a conflict. The pass is nil for
// a line that belongs to none.
func (o *object) failed(l *lane, p *pass, observation *model.Observation) {
	at, text := observation.Time, observation.Detail.Error
	l.Record.fail(at, text)
	o.statusOutcomeChanged(statusSaysFailed)
	if p != nil && observation.Signature.Precision != model.PrecisionNone {
		said := model.NewID(wording.Of(text, o.identity.Name, o.identity.Namespace.Value))
		l.extendStreak(p, said, observation)
	}
	if l.ignored {
		return
	}
	o.errorLoopFailure(l, p, observation)
	o.stalledFailure(l, p, observation)
	if p != nil {
		p.Told = true
	}
}

func (r *record) fail(at model.Time, text string) {
	r.Failed, r.CleanSince, r.Clean, r.Claimed = at, 0, 0, 0
	r.ClaimedSince, r.Claiming = 0, false
	if text != "" && !slices.Contains(r.Errors, text) {
		r.Errors = append(slices.Clone(r.Errors[max(0, len(r.Errors)-keptErrors+1):]), text)
	}
}

// extendStreak adds the pass to the lane's streak if the wording is one of the streak's.
// Otherwise the pass gathers a streak of its own, which takes over once the pass is over.
func (l *lane) extendStreak(p *pass, said model.ID, observation *model.Observation) {
	at, running := observation.Time, l.Record.Streak
	switch {
	case p.InStreak:
	case running != nil && slices.Contains(running.Wordings, said) && at.Sub(running.Last) <= l.thresholds.ErrorLoop.Gap:
		p.InStreak, p.Fresh = true, nil
		running.Passes++
		running.Last = at
	default:
		if p.Fresh == nil {
			p.Fresh = &streak{First: at, Passes: 1}
		}
		p.Fresh.add(said, observation)
	}
}

func (s *streak) add(said model.ID, observation *model.Observation) {
	if len(s.Wordings) < maxWordings && !slices.Contains(s.Wordings, said) {
		s.Wordings = append(s.Wordings, said)
	}
	// The framework's closing line has the whole chain of errors, and the operator's own the site.
	if s.Error == "" || endsPass(observation.Signature.Action) {
		s.Error = observation.Detail.Error
	}
	if s.Site == "" {
		s.Site = observation.Detail.Site
	}
	if len(s.Evidence) == 0 && observation.Text != "" {
		s.Evidence = []model.Evidence{evidenceOf(observation)}
	}
	s.Last = observation.Time
}

// settle takes a pass as over.
func (o *object) settle(l *lane, p *pass) {
	if !p.Open || p.Settled {
		return
	}
	p.Settled = true
	if p.Fresh != nil && p.Fresh.Last >= l.Record.Clean {
		l.Record.Streak, p.Fresh = p.Fresh, nil
	}
	if l.Record.succeed(p) {
		o.succeeded(l, p)
	}
}

// succeed records a pass that is over, and reports whether it is a success and the latest word.
func (r *record) succeed(p *pass) bool {
	if p.Failed || p.Rejected || p.Began < r.Failed {
		r.Claiming = false
		return false
	}
	if r.CleanSince == 0 {
		r.CleanSince = p.Last
	}
	r.Streak, r.Clean = nil, max(r.Clean, p.Last)
	// One step's success is no claim about the pass, from an operator that may log no failures.
	claims := p.Succeeded || p.Achieved && (p.ID == 0 || r.Failed != 0)
	if claims {
		r.Claimed = max(r.Claimed, p.Began)
		if !r.Claiming {
			r.ClaimedSince = p.Began
		}
	}
	r.Claiming = claims
	return true
}

// succeeded tells each rule of a pass that succeeded.
func (o *object) succeeded(l *lane, p *pass) {
	if len(o.Episodes) == 0 {
		return
	}
	if e := o.ongoing(model.TypeErrorLoop); e != nil && e.Actor == l.Actor {
		o.recover(e, p.Last)
	}
	o.stalledSuccess(l, p)
	o.statusOutcomeChanged(statusSaysFine)
}

// over reports whether the pass has said how it went, so that no more need be waited for.
func (p *pass) over() bool { return p.Ended || p.Achieved }

// settleOver settles the passes that are over as of now, and returns when the next one
// will be. An end line is trusted only where no more evidence is to come: a failure may
// be logged just after it.
func (o *object) settleOver(now model.Time, trustEnds bool) (next model.Time) {
	for _, l := range o.Lanes {
		for _, s := range l.Streams {
			p := &s.Current
			if deadline := p.Last.Add(passPatience); now >= deadline || trustEnds && p.over() {
				o.settle(l, p)
			} else if p.Open && !p.Settled && !p.Failed {
				next = sooner(next, deadline)
			}
		}
	}
	return next
}

// latestRecord is the lane's record as it would be if its passes that are over were settled.
func (l *lane) latestRecord(now model.Time) record {
	r := l.Record
	for _, s := range l.Streams {
		if p := &s.Current; p.Open && !p.Settled && (p.over() || now.Sub(p.Last) >= passPatience) {
			r.succeed(p)
		}
	}
	return r
}

// sooner returns the earlier of two deadlines, where zero is none.
func sooner(a, b model.Time) model.Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
