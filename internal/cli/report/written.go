package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	writtenTitle = "Most written objects"
	// notKnown stands for a writer or a field that the object does not show.
	notKnown = "-"
)

// watchedWrites lists the objects that a watch saw change most often. The three names share a
// column, as they are too long to stand side by side.
func (p *page) watchedWrites(objects []model.WrittenObject) {
	if len(objects) == 0 {
		return
	}
	rows := [][]string{{"WRITES", "RATE", "OBJECT, WRITER AND FIELD"}}
	for _, o := range head(objects, maxRows) {
		what := o.Object.String() + prefixed(", by ", writersOf(o)) + prefixed(", in ", o.Field)
		rows = append(rows, []string{format.Count(o.Writes), format.Rate(o.PerMinute), what})
	}
	p.heading(writtenTitle)
	p.table("  ", rows)
	p.omitted("  ", len(objects)-maxRows, "more object")
}

func writersOf(o model.WrittenObject) string { return o.Writer + prefixed(" and ", o.OtherWriter) }

func markdownWrites(objects []model.WrittenObject) string {
	// A bar ends a cell even inside a code span, and a backslash before one would undo its escape.
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`)
	cell := func(text string) string { return cmp.Or(escape.Replace(bugreport.Prose(text)), notKnown) }
	var rows strings.Builder
	for _, o := range head(objects, maxRows) {
		fmt.Fprintf(&rows, "| %s | %s | %s | %s | %s |\n", cell(o.Object.String()), cell(writersOf(o)), cell(o.Field), format.Count(o.Writes), format.Rate(o.PerMinute))
	}
	return prefixed("\n## "+writtenTitle+"\n\n| Object | Writer | Field | Writes | Rate |\n|---|---|---|--:|--:|\n", rows.String())
}
