package verdict

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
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

// isSuperseded reports whether another scan of the cluster went on after this one.
func (f Facts) isSuperseded(scan coverage.Source) bool {
	return slices.ContainsFunc(f.Sources, func(s coverage.Source) bool {
		return s.Scan != nil && s.Cluster == scan.Cluster && s.Scan.At.Sub(scan.Scan.At) > scansOverlap
	})
}
