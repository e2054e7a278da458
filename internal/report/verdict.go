package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
)

// badge is the word in the margin that tells how much something matters.
type badge struct {
	word  string
	style style
}

// margin is as wide as the longest badge, and a gap.
const margin = "          "

func (p *page) badged(b badge, text string) {
	p.hang(b.style, b.word+margin[len(b.word):], bold, text)
}

func (p *page) note(s style, text string) { p.hang(plain, margin, s, text) }

func badgeOf(problem group) badge {
	switch problem.worst().CurrentSeverity {
	case model.SeverityCritical:
		return badge{"CRITICAL", red}
	case model.SeverityWarning:
		return badge{"WARNING", yellow}
	case model.SeverityInfo:
		return badge{"EASED", cyan}
	default:
		return badge{"ENDED", cyan}
	}
}

// verdict writes whether to act, then what that rests on.
func (p *page) verdict(r Report, d digest) {
	unseen := blindSpots(r)
	switch {
	case !r.Recognised():
		p.badged(badge{"UNKNOWN", yellow}, "Cannot tell: no reconcile pass or conflict was recognised.")
		p.note(plain, "That is no sign of health. Check that this is an operator's own log; "+
			"some operators log their passes only at a higher verbosity.")
	case len(d.problems) > 0:
		p.harmDone(d.problems)
	case len(unseen) > 0:
		p.badged(badge{"UNKNOWN", yellow}, "Nothing harmful was seen, but not everything could be judged.")
	default:
		p.badged(badge{"OK", green}, fmt.Sprintf("No hot loop or lasting conflict in %s on %s.",
			format.Plural(passes(r.Objects), "pass"), format.Plural(len(r.Objects), "object")))
	}
	if harmless := slices.Concat(d.harmless...); len(harmless) > 0 {
		p.note(plain, fmt.Sprintf("Harmless: %s on %s.",
			format.Plural(harmless.count(), "conflict"), format.Plural(len(harmless.byObject()), "object")))
	}
	for _, sentence := range unseen {
		p.note(plain, sentence)
	}
	p.note(faint, fmt.Sprintf("Read %s from %s%s.", format.Plural(r.Input.Records.Total(), "record"),
		format.Plural(r.Input.Files, "file"), Breakdown(r.Input.Records)))
	if span := when(r.Input.FirstSeen, r.Input.LastSeen); span != "" {
		p.note(faint, "Logged "+span+".")
	}
}

func (p *page) harmDone(problems []group) {
	var open, ended []group
	for _, problem := range problems {
		if problem.open() {
			open = append(open, problem)
		} else {
			ended = append(ended, problem)
		}
	}
	if len(open) == 0 {
		p.badged(badgeOf(problems[0]), tally(ended)+", over before the log ends.")
		return
	}
	p.badged(badgeOf(problems[0]), tally(open)+", still going on where the log ends.")
	if len(ended) > 0 {
		p.note(plain, "Ended: "+tally(ended)+".")
	}
}

// tally gives "1 hot loop and 2 lasting conflicts on 503 objects".
func tally(problems []group) string {
	var worst group
	for _, problem := range problems {
		worst = append(worst, problem.worst())
	}
	var parts []string
	for _, ofType := range groupBy(worst, func(i model.Incident) model.IncidentType { return i.Type }) {
		parts = append(parts, format.Plural(len(ofType), typeName(ofType.worst().Type)))
	}
	objects := slices.Concat(problems...).byObject()
	return format.List(parts, len(parts)) + " on " + format.Plural(len(objects), "object")
}

// blindSpots gives a sentence for each reason why harm could have gone unseen.
func blindSpots(r Report) []string {
	var sentences []string
	if len(r.Input.Incomplete) > 0 {
		sentences = append(sentences, "Not read to the end: "+format.List(r.Input.Incomplete, 3)+".")
	}
	var partly []string
	for _, source := range r.Sources {
		if source.Operator && len(source.Gaps) > 0 {
			partly = append(partly, source.Name)
		}
	}
	if len(partly) > 0 && r.Recognised() {
		sentences = append(sentences, "Not in full view: "+format.List(partly, 3)+". See the sources below.")
	}
	return sentences
}

func passes(objects []model.ObjectSummary) (sum int64) {
	for _, object := range objects {
		sum += object.Reconciles
	}
	return sum
}

// Breakdown gives ": 90 used, 10 ignored", to follow a count of records. It leaves out
// outcomes that did not occur, and is empty with no records.
func Breakdown(records model.Outcomes) string {
	if records.Total() == 0 {
		return ""
	}
	parts := []string{format.Count(records.Used) + " used"}
	add := func(n int64, outcome string) {
		if n > 0 {
			parts = append(parts, format.Count(n)+" "+outcome)
		}
	}
	add(records.Ignored, "ignored")
	add(records.Malformed, "malformed")
	add(records.TooLarge, "too large")
	return ": " + strings.Join(parts, ", ")
}
