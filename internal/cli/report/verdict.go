package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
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

const unseenTitle = "What else went unseen"

// heading is the verdict as a report shows it.
type heading struct {
	verdict.Verdict
	badge badge
	// notes qualify the summary, and read describes the input.
	notes, read []string
	// unseen are those of the notes, from unseenAt on, that tell what could not be seen.
	unseen   []string
	unseenAt int
}

func (p *page) verdict(h heading) {
	p.badged(h.badge, h.Summary)
	for _, sentence := range h.notes {
		p.note(plain, sentence)
	}
	for _, sentence := range h.read {
		p.note(faint, sentence)
	}
}

// Verdict says whether to act, as of the end of the input.
func (r Report) Verdict() verdict.Verdict { return headingOf(r, groupIncidents(r.Incidents)).Verdict }

func factsOf(r Report, d sections) verdict.Facts {
	f := verdict.Facts{Now: r.Input.LastSeen, Sources: r.Sources, Wrapped: r.Sources, Objects: r.InDoubt, Incidents: r.Incidents, Incomplete: r.Input.Incomplete, Damaged: r.Input.Damaged, Busy: r.Busy}
	for _, problem := range d.open {
		if severity := problem.worst().CurrentSeverity; severity == model.SeverityCritical {
			f.Critical++
		} else if severity == model.SeverityWarning {
			f.Warning++
		}
	}
	if !r.Recognised() && r.Input.Records.Wrapped == 0 {
		f.Blind = append(f.Blind, "no reconcile pass or conflict was recognised")
	}
	return f
}

// headingOf takes the state from package verdict. It words the summary of a known state itself,
// since an input has an end, and a server has none.
func headingOf(r Report, d sections) heading {
	h := heading{Verdict: verdict.Of(factsOf(r, d)), badge: badge{"UNKNOWN", yellow}, read: whatWasRead(r)}
	unseen, levels := h.Notes(), bySeverity(slices.Concat(d.open, d.ended))
	_, scanned := r.scanLength()
	switch {
	case !r.Recognised() && r.Input.Records.Wrapped > 0: // The summary gives the reason.
	case !r.Recognised() && scanned:
		h.notes = []string{"That is no sign of health. Check the context and the namespace."}
	case !r.Recognised():
		h.notes = []string{"That is no sign of health. Check that this is an operator's own log; " +
			"some operators log their passes only at a higher verbosity."}
	case h.State == verdict.Unknown:
	case len(levels) > 0:
		h.badge, h.Summary, levels = badgeOf(levels[0][0]), describeHarm(levels[0], scanned && r.Input.Files == 1), levels[1:]
	default:
		h.badge = badge{"OK", green}
		h.Summary = fmt.Sprintf("Nothing harmful in %s on %s.",
			format.Plural(passes(r.Objects), "pass"), format.Plural(len(r.Objects), "object"))
	}
	for _, level := range levels {
		word := badgeOf(level[0]).word
		h.notes = append(h.notes, word[:1]+strings.ToLower(word[1:])+": "+countProblems(level)+".")
	}
	h.countConflicts(harmlessTitle, d.harmless)
	h.countConflicts(unprovedTitle, d.unproved)
	h.noteIgnored(r.Ignored)
	h.unseen, h.unseenAt = unseen, len(h.notes)
	h.notes = append(h.notes, unseen...)
	h.qualifyScan(r)
	return h
}

// deferUnseen keeps the problems on the first screen. If a scan has many notes on what it could not
// see, it leaves the gravest in the heading, and returns the rest.
func (h *heading) deferUnseen(r Report, d sections) (rest []string) {
	const most = 2
	unseen := h.unseen
	if _, scanned := r.scanLength(); !scanned || len(unseen) <= most || len(d.open)+len(d.ended) == 0 {
		return nil
	}
	at, rest := h.unseenAt+1, unseen[1:]
	h.notes = slices.Replace(h.notes, at, at+len(rest), fmt.Sprintf("%s are under %q, below.", format.Plural(len(rest), "more note"), unseenTitle))
	return rest
}

// qualifyScan says how a scan could have seen more.
func (h *heading) qualifyScan(r Report) {
	length, scanned := r.scanLength()
	if !scanned {
		return
	}
	// Where something was denied, that is the likelier reason, and has been said.
	if !slices.ContainsFunc(r.Sources, func(s coverage.Source) bool {
		return s.Kind == coverage.Log || s.Scan != nil && (s.Scan.ReadsLogs || len(s.Scan.Unseen) > 0)
	}) {
		h.notes = append(h.notes, "The scan found no operator's pod. Name one with --operator.")
	}
	if length < time.Minute && h.State == verdict.OK {
		h.notes = append(h.notes, "A scan of under a minute can miss a loop or a fight that nobody logs.")
	}
}

func (h *heading) countConflicts(title string, groups []group) {
	if all := slices.Concat(groups...); len(all) > 0 {
		h.notes = append(h.notes, fmt.Sprintf("%s: %s on %s.", title, format.Plural(all.count(), "conflict"), format.Plural(len(all.byObject()), "object")))
	}
}

// describeHarm sums up the problems of one severity.
func describeHarm(level []group, scanned bool) string {
	before, at := "before the input ends.", "where the input ends."
	if scanned {
		before, at = "before the scan ended.", "when the scan ended."
	}
	switch level[0].worst().CurrentSeverity {
	case model.SeverityNone:
		if !slices.Concat(level...).recovered() {
			return countProblems(level) + ", not seen again " + before
		}
		return countProblems(level) + ", over " + before
	case model.SeverityInfo:
		return countProblems(level) + ", down to a harmless level " + at
	default:
		return countProblems(level) + ", still open " + at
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
// it counts only the objects that still have it, and an operator is none.
func countProblems(problems []group) string {
	var worst, affected group
	for _, problem := range problems {
		worst = append(worst, problem.worst())
		for _, incident := range problem {
			if incident.State == problem.worst().State && !incident.Object.IsOperator() {
				affected = append(affected, incident)
			}
		}
	}
	var parts []string
	for _, ofType := range groupBy(worst, func(i *model.Incident) model.IncidentType { return i.Type }) {
		parts = append(parts, format.Plural(len(ofType), rules.Of(ofType.worst().Type).Noun))
	}
	if len(affected) == 0 {
		return format.List(parts, len(parts))
	}
	return format.List(parts, len(parts)) + " on " + format.Plural(len(affected.byObject()), "object")
}

func whatWasRead(r Report) []string {
	input, from := r.Input, "from "+format.Plural(r.Input.Files, "file")
	what := cmp.Or(coverage.CountEvidence(r.Sources).String(), format.Plural(input.Records.Total(), "record"))
	if length, scanned := r.scanLength(); scanned && input.Files == 1 {
		from = "in a scan of " + format.Duration(length)
	}
	read := []string{fmt.Sprintf("Read %s %s.", what, from)}
	if skipped := input.Records.Malformed + input.Records.TooLarge; skipped > 0 {
		read = append(read, "Skipped "+format.Plural(skipped, "malformed or oversized record")+".")
	}
	if span := format.Period(input.FirstSeen, input.LastSeen); span != "" {
		read = append(read, "Covers "+span+".")
	}
	return read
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
