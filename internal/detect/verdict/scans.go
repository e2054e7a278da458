package verdict

import (
	"regexp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
)

// maxUnscanned bounds the sentences of all scans together.
const maxUnscanned = 100

// capitalised matches a first word that has a capital only because it begins the sentence.
var capitalised = regexp.MustCompile(`^[A-Z][a-z]*\b`)

// unscanned tells what the scans last said that they could not see. Among several clusters, it
// says in which.
func (f Facts) unscanned() (clauses []string) {
	several := slices.ContainsFunc(f.Sources, func(s coverage.Source) bool { return s.Cluster != f.Sources[0].Cluster })
	for _, source := range f.Sources {
		if source.Scan == nil {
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
