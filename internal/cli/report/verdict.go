package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// badge is the word in the margin that tells how much something matters.
type badge struct {
	word  string
	style style
}

// margin has room for the longest badge and a gap.
const margin = "          "

func (p *page) badged(b badge, text string) {
	p.writeLabelled(b.style, b.word+margin[len(b.word):], bold, text)
}

func (p *page) note(s style, text string) { p.writeLabelled(plain, margin, s, text) }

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

// verdict says whether to act, and on what evidence.
type verdict struct {
	badge    badge
	headline string
	// notes qualify the headline, and read describes the input.
	notes, read []string
}

func (p *page) verdict(v verdict) {
	p.badged(v.badge, v.headline)
	for _, sentence := range v.notes {
		p.note(plain, sentence)
	}
	for _, sentence := range v.read {
		p.note(faint, sentence)
	}
}

func verdictOf(r Report, d sections) verdict {
	b, unseen := countEvidence(r.Sources), blindSpots(r)
	v := verdict{badge: badge{"UNKNOWN", yellow}, read: whatWasRead(r.Input, b)}
	switch {
	case !r.Recognised():
		v.headline = "Cannot tell: no reconcile pass or conflict was recognised."
		v.notes = append([]string{"That is no sign of health. Check that this is an operator's own log; " +
			"some operators log their passes only at a higher verbosity."}, unseen...)
		return v
	case len(d.open)+len(d.ended) > 0:
		v.describeHarm(slices.Concat(d.open, d.ended))
	case len(unseen) > 0 || b.clusterOnly():
		v.headline = "Nothing harmful was seen, but not everything could be checked."
	default:
		v.badge = badge{"OK", green}
		v.headline = fmt.Sprintf("Nothing harmful in %s on %s.",
			format.Plural(passes(r.Objects), "pass"), format.Plural(len(r.Objects), "object"))
	}
	if harmless := slices.Concat(d.harmless...); len(harmless) > 0 {
		v.notes = append(v.notes, fmt.Sprintf("Harmless: %s on %s.",
			format.Plural(harmless.count(), "conflict"), format.Plural(len(harmless.byObject()), "object")))
	}
	v.notes = append(v.notes, unseen...)
	if limit := b.caveat(); limit != "" {
		v.notes = append(v.notes, limit)
	}
	return v
}

// describeHarm puts the problems of the highest severity in the headline, and each lower severity
// in a note.
func (v *verdict) describeHarm(problems []group) {
	for i, level := range bySeverity(problems) {
		now := level[0].worst().CurrentSeverity
		if i > 0 {
			word := badgeOf(level[0]).word
			v.notes = append(v.notes, word[:1]+strings.ToLower(word[1:])+": "+countProblems(level)+".")
			continue
		}
		v.badge, v.headline = badgeOf(level[0]), countProblems(level)
		switch now {
		case model.SeverityNone:
			v.headline += ", over before the input ends."
		case model.SeverityInfo:
			v.headline += ", down to a harmless level where the input ends."
		default:
			v.headline += ", still open where the input ends."
		}
	}
}

// bySeverity splits problems, which are in order of harm, by their current severity.
func bySeverity(problems []group) (levels [][]group) {
	for i, problem := range problems {
		if i == 0 || problem.worst().CurrentSeverity != problems[i-1].worst().CurrentSeverity {
			levels = append(levels, nil)
		}
		levels[len(levels)-1] = append(levels[len(levels)-1], problem)
	}
	return levels
}

// countProblems gives "1 hot loop and 2 lasting conflicts on 503 objects". Of an open problem
// it counts only the objects that still have it.
func countProblems(problems []group) string {
	var worst, affected group
	for _, problem := range problems {
		worst = append(worst, problem.worst())
		for _, incident := range problem {
			if incident.State == problem.worst().State {
				affected = append(affected, incident)
			}
		}
	}
	var parts []string
	for _, ofType := range groupBy(worst, func(i model.Incident) model.IncidentType { return i.Type }) {
		parts = append(parts, format.Plural(len(ofType), rules.Of(ofType.worst().Type).Noun))
	}
	return format.List(parts, len(parts)) + " on " + format.Plural(len(affected.byObject()), "object")
}

func whatWasRead(input Input, b evidenceCounts) []string {
	what := cmp.Or(b.String(), format.Plural(input.Records.Total(), "record"))
	read := []string{fmt.Sprintf("Read %s from %s.", what, format.Plural(input.Files, "file"))}
	if skipped := input.Records.Malformed + input.Records.TooLarge; skipped > 0 {
		read = append(read, "Skipped "+format.Plural(skipped, "malformed or oversized record")+".")
	}
	if span := format.Period(input.FirstSeen, input.LastSeen); span != "" {
		read = append(read, "Covers "+span+".")
	}
	return read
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
