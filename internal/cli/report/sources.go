package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// sources writes how each operator's log was read, and what it cannot show. The logs of other
// programs are listed one by one only if there is no operator.
func (p *page) sources(all []coverage.Source) {
	isShown := func(s coverage.Source) bool {
		_, wrapped := s.Wrapped()
		return s.Operator || wrapped
	}
	shown := slices.DeleteFunc(slices.Clone(all), func(s coverage.Source) bool { return !isShown(s) })
	others := slices.DeleteFunc(slices.Clone(all), isShown)
	if len(shown) == 0 {
		shown, others = all, nil
	}
	if len(shown) == 0 {
		return
	}
	slices.SortStableFunc(shown, func(a, b coverage.Source) int { return cmp.Compare(len(b.Gaps), len(a.Gaps)) })
	p.heading("Sources")
	for _, source := range head(shown, maxRows) {
		p.writeLabelled(plain, "  ", plain, source.Name+": "+reading(source))
		for _, gap := range source.Gaps {
			p.writeLabelled(yellow, "    ! ", plain, gap.Effect+" "+gap.Step)
		}
	}
	p.omitted("  ", len(shown)-maxRows, "more source")
	if len(others) > 0 {
		var names []string
		for _, source := range others {
			names = append(names, source.Name)
		}
		p.writeLabelled(plain, "  ", faint, "Nothing recognised in "+format.List(names, 3)+".")
	}
}

func reading(source coverage.Source) string {
	if source.Kind != coverage.Log {
		read := coverage.CountEvidence([]coverage.Source{source}).String()
		if beat := source.Scan; beat != nil {
			return "ran from " + format.Span(beat.Began, beat.At) + prefixed(", ", read)
		}
		return read
	}
	text := fmt.Sprintf("%s, %s of %s understood",
		cmp.Or(source.Format, "no known format"), source.Share(), format.Plural(source.Lines, "line"))
	if source.LogsPasses {
		text += ", logs its passes"
	}
	return text
}
