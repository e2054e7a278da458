package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// nameFailures words the objects' last failures by the evidence that tells of each.
func (f Facts) nameFailures(objects []model.ObjectSummary) []string {
	logged := keep(objects, func(o model.ObjectSummary) bool { return o.LastFailure.Condition == "" && o.LastFailure.Warning == "" })
	warned := keep(objects, func(o model.ObjectSummary) bool { return o.LastFailure.Warning != "" })
	stated := keep(objects, func(o model.ObjectSummary) bool { return o.LastFailure.Condition != "" })
	return slices.Concat(
		name(f, logged, "the last pass also failed on %s", "more object", describeFailure),
		name(f, stated, "status is also in doubt on %s", "more object", describeStatus),
		name(f, warned, "there is also a Warning with no count on %s", "more object", describeWarning),
	)
}

func describeStatus(o model.ObjectSummary) string {
	return fmt.Sprintf("the status of %s says %s%s", o.Object, o.LastFailure.Condition, withError(o.LastFailure.Error))
}

func describeWarning(o model.ObjectSummary) string {
	return fmt.Sprintf("the Warning %s came on %s%s. To see whether it repeats, use kubectl get events -o wide or -o json",
		o.LastFailure.Warning, o.Object, withError(o.LastFailure.Error))
}

// withError quotes an error, if there is one, on one short line.
func withError(text string) string {
	if text == "" {
		return ""
	}
	return ` with "` + wording.Shorten(strings.Join(strings.Fields(text), " "), maxQuote) + `"`
}
