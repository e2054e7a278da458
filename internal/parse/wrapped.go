package parse

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/text/wrapper"
)

// takeWrapped counts a record whose lines could not be taken out, and reports whether this stands
// for one. Its form is kept among the source's formats, so that the verdict can tell of it.
func (p *Parser) takeWrapped(record *intake.Record) bool {
	if !wrapper.IsLine(record.Text) {
		return false
	}
	p.Skip(intake.Malformed)
	if form := wrapper.ReadLine(record.Text); form != "" {
		stream := p.streamOf(record.Source)
		stream.Lines++
		stream.CountFormat(string(form), 1)
		if p.outcomes.Wrapped++; p.outcomes.Advice == "" {
			p.outcomes.Advice = form.Advice()
		}
	}
	return true
}
