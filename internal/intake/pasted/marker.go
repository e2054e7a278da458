package pasted

import (
	"bytes"
	"regexp"

	"github.com/loopwatch/loopwatch/internal/intake/source"
)

var (
	dumpStart = regexp.MustCompile(`^==== START logs for (?:container (\S+) of pod )?([^\s/]+)/(\S+) ====$`)
	tailFile  = regexp.MustCompile(`^==> (.+) <==$`)
	sternPod  = regexp.MustCompile(`^[+-] ((?:[a-z0-9.-]+ )?[a-z0-9.-]+) › ([a-z0-9-]+)$`)
	codeFence = regexp.MustCompile("^(?:```+|~~~+)[a-z]*$")
)

// readMarker reads a line that a tool put between log lines, such as tail's "==> file <==", and
// reports whether text is one.
func (r *Reader) readMarker(text []byte) bool {
	// The last line of a container may lack its newline.
	if bytes.HasSuffix(text, []byte(" ====")) {
		if last, _, ends := bytes.Cut(text, []byte("==== END logs for ")); ends {
			r.ReadLine(last)
			r.enterSection(&location{})
			return true
		}
	}
	if len(text) == 0 || len(text) > 2*source.MaxField {
		return false
	}
	switch text[0] {
	case '=':
		if parts := dumpStart.FindSubmatch(text); parts != nil {
			r.enterSection(&location{container: parts[1], namespace: parts[2], pod: parts[3]})
			return true
		}
		if parts := tailFile.FindSubmatch(text); parts != nil {
			r.enterSection(&location{file: parts[1]})
			return true
		}
	case '+', '-':
		if parts := sternPod.FindSubmatch(text); parts != nil {
			r.prefixes.learn(bytes.Join(parts[1:], []byte(" ")))
			return true
		}
		return string(text) == "--" // between grep's groups
	case '`', '~':
		return codeFence.Match(text)
	}
	return false
}

// enterSection makes a location the origin of the lines that follow. An empty location returns to
// the input's own origin.
func (r *Reader) enterSection(section *location) {
	if r.inputOrigin == nil {
		r.inputOrigin = r.out.Origin
	}
	r.out.Origin = r.prefixes.source(section, r.inputOrigin)
}
