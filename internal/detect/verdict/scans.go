package verdict

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// maxUnscanned bounds the sentences of all scans together.
	maxUnscanned = 100
	// scansOverlap is how far apart the heartbeats of two scans that run together can be.
	scansOverlap = 10 * time.Minute
)

// capitalised matches a first word that has a capital only because it begins the sentence.
var capitalised = regexp.MustCompile(`^[A-Z][a-z]*\b`)

// unscanned tells what the scans last said that they could not see. Among several clusters, it
// says in which.
func (f Facts) unscanned() (clauses []string) {
	several := slices.ContainsFunc(f.Sources, func(s coverage.Source) bool { return s.Cluster != f.Sources[0].Cluster })
	for _, source := range f.Sources {
		if source.Scan == nil || f.isSuperseded(source) {
			continue
		}
		for _, text := range source.Scan.Unseen {
			clause := capitalised.ReplaceAllStringFunc(strings.TrimSuffix(text, "."), strings.ToLower)
			if several {
				clause = "in cluster " + source.Cluster + ", " + clause
			}
			if clause != "" && len(clauses) < maxUnscanned && !slices.Contains(clauses, clause) {
				clauses = append(clauses, clause)
			}
		}
	}
	return clauses
}

// busy tells of the objects that may be in a loop which the scan was too short to prove.
func (f Facts) busy() []string {
	return name(f, f.Busy, "the scan also ended during fast writes to %s", "more object", func(o model.BusyObject) string {
		return fmt.Sprintf("the scan ended while %s was still being written at %s, by %s, in %s. That may be a hot loop: scan again with a longer --for",
			o.Object, format.Rate(o.PerMinute), o.Writer, o.Field)
	})
}

// isSuperseded reports whether another scan of the cluster went on after this one.
func (f Facts) isSuperseded(scan coverage.Source) bool {
	return slices.ContainsFunc(f.Sources, func(s coverage.Source) bool {
		return s.Scan != nil && s.Cluster == scan.Cluster && s.Scan.At.Sub(scan.Scan.At) > scansOverlap
	})
}
