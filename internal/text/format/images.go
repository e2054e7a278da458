package format

import (
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ImageHistory gives "first seen in v1.4.2; gone since v1.4.3: 2,000 passes without it",
// as far as it is known. Each tag goes through quote.
func ImageHistory(problem model.Problem, quote func(string) string) string {
	var parts []string
	if problem.FirstSeenIn != "" {
		parts = append(parts, "first seen in "+quote(model.ImageTag(string(problem.FirstSeenIn))))
	}
	if gone := problem.GoneSince; gone != nil {
		parts = append(parts, "gone since "+quote(model.ImageTag(gone.Image))+": "+Plural(gone.Passes, "pass")+" without it")
	}
	return strings.Join(parts, "; ")
}
