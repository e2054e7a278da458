package verdict

import (
	"cmp"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
)

// wrapped tells of the sources whose records were left unread. The command that unwraps them is
// with the source, since it is too long for a verdict.
func (f Facts) wrapped() []string {
	sources := keep(f.Wrapped, func(s coverage.Source) bool {
		_, found := s.Wrapped()
		return found
	})
	return name(f, sources, "the same goes for %s", "more source", func(s coverage.Source) string {
		return "records from " + cmp.Or(s.Name, "an unnamed sender") + " hold their lines in an unknown form, and were not read (see Sources)"
	})
}
