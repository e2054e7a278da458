// Package verdict sums up in one sentence whether anyone must act. The command line and the
// server each gather [Facts], and [Of] alone decides, so that they cannot disagree.
package verdict

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// State is the verdict in one word.
type State string

// The states. An open problem comes before any doubt, and any doubt before OK.
const (
	OK       State = "ok"
	Unknown  State = "unknown"
	Warning  State = "warning"
	Critical State = "critical"
)

// Verdict says whether to act.
type Verdict struct {
	State   State  `json:"state"`
	Summary string `json:"summary"`
	// Unseen has a sentence for each thing that could not be judged, gravest first.
	Unseen []string `json:"unseen"`
}

// Facts are what a verdict is made from.
type Facts struct {
	// Now is the server's clock, or the end of the input.
	Now model.Time
	// Critical and Warning count the problems that alert, and Silenced those that are muted or
	// marked resolved.
	Critical, Warning, Silenced int64
	// Empty tells that nothing has arrived.
	Empty bool
	// Blind has the reasons why evidence did not reach the detector, each worded to follow
	// "Cannot tell:".
	Blind []string
	// Incomplete names the files that could not be read to their end.
	Incomplete []string
	// Damaged names the files of which a large share of the records could not be read.
	Damaged []string
	Sources []coverage.Source
	// Wrapped are the sources whose unknown wrappers, if they have any, still count.
	Wrapped []coverage.Source
	// Objects and Incidents may be all there are, or only those that could raise a doubt.
	Objects   []model.ObjectSummary
	Incidents []model.Incident
	// Busy are the objects whose writes a scan ended too soon to judge.
	Busy []model.BusyObject
	// Clipped tells that there were too many of those to gather.
	Clipped bool
}

const cannotTell = "Cannot tell: "

// Of gives the verdict. It is OK only of what could be seen.
func Of(f Facts) Verdict {
	blind := slices.Concat(f.wrapped(), f.Blind, f.unscanned())
	doubts := slices.Concat(blind, f.busy(), f.cutOff(), f.failing(), f.unretried())
	gaps, evidence := f.gaps(), coverage.CountEvidence(f.Sources)
	v := Verdict{State: Unknown, Unseen: []string{}}
	for _, doubt := range slices.Concat(doubts, gaps) {
		v.Unseen = append(v.Unseen, sentence(doubt))
	}
	if caveat := evidence.Caveat(); caveat != "" {
		v.Unseen = append(v.Unseen, caveat)
	}
	switch {
	case f.Critical > 0:
		v.State, v.Summary = Critical, "Act now: "+format.Plural(f.Critical, "critical problem")
		if f.Warning > 0 {
			v.Summary += " and " + format.Plural(f.Warning, "warning")
		}
	case f.Warning > 0 && len(blind) > 0:
		v.State, v.Summary = Warning, format.Plural(f.Warning, "problem")+" worth a ticket, and there may be worse"
	case f.Warning > 0:
		v.State, v.Summary = Warning, format.Plural(f.Warning, "problem")+" worth a ticket, nothing critical"
	case len(doubts) > 0:
		v.Summary = cannotTell + doubts[0]
	case f.Empty:
		v.Summary = "No logs yet"
	case len(gaps) > 0 || evidence.ClusterOnly():
		v.Summary = "Nothing harmful was seen, but not everything could be checked"
	case f.Silenced > 0:
		v.State, v.Summary = OK, "Go back to bed: nothing new needs you"
	default:
		v.State, v.Summary = OK, "Go back to bed: nothing in the logs needs you"
	}
	v.Summary += "."
	return v
}

// OfRetired is the verdict on a retired cluster, or if that is empty, on all when none is left.
// Nothing there is watched, so it is never OK.
func OfRetired(cluster string) Verdict {
	subject := "every cluster"
	if cluster != "" {
		subject = "cluster " + cluster
	}
	return Of(Facts{Blind: []string{subject + " is retired, and is not judged"}})
}

// Notes are the sentences of Unseen that the summary does not already say.
func (v Verdict) Notes() []string {
	if strings.HasPrefix(v.Summary, cannotTell) && len(v.Unseen) > 0 {
		return v.Unseen[1:]
	}
	return v.Unseen
}

// sentence takes a clause that begins with a word of this program's, never with a name.
func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + clause[size:] + "."
}
