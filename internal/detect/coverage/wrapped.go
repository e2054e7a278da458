package coverage

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/wrapper"
)

// formatWrapped is what every unknown wrapper is listed as.
const formatWrapped = "unknown-wrapper"

// noteWrapped lists the source's wrappers as one format, and returns their gap if it has any. The
// advice is for the commonest.
func (s *Source) noteWrapped() []Gap {
	isWrapped := func(f model.FormatLines) bool { return wrapper.Form(f.Format).Valid() }
	first := slices.IndexFunc(s.Formats, isWrapped)
	if first < 0 {
		return nil
	}
	form, all := wrapper.Form(s.Formats[first].Format), model.FormatLines{Format: formatWrapped}
	for _, f := range s.Formats {
		if isWrapped(f) {
			all.Lines += f.Lines
		}
	}
	s.Formats = slices.Insert(slices.DeleteFunc(s.Formats, isWrapped), first, all)
	return []Gap{{Wrapped, format.Plural(all.Lines, "record") + " held log lines or audit events in an unknown form, and went unread.", form.Advice()}}
}

// Wrapped returns the source's gap of that kind, if it has one.
func (s Source) Wrapped() (Gap, bool) {
	if len(s.Gaps) > 0 && s.Gaps[0].Kind == Wrapped {
		return s.Gaps[0], true
	}
	return Gap{}, false
}
