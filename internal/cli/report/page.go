package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

// Screen is where a text report is shown.
type Screen struct {
	// Width is in columns; zero means that it is not known.
	Width  int
	Colour bool
}

const (
	defaultWidth = 100
	// Longer lines are hard to read, and the tables do not fit in shorter ones.
	minWidth, maxWidth = 40, 120
)

// style is the parameters of a terminal's "select graphic rendition" sequence. Only the
// basic colours are used, which the user's theme keeps readable.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "1;36"
)

// page lays out text. Everything is written through [page.writeLabelled], which is what keeps a
// log's control characters from the terminal.
type page struct {
	text   strings.Builder
	width  int
	colour bool
}

func newPage(screen Screen) *page {
	p := &page{width: defaultWidth, colour: screen.Colour}
	if screen.Width > 0 {
		p.width = min(max(screen.Width, minWidth), maxWidth)
	}
	return p
}

// writeLabelled writes a label, and beside it text that wraps under its own first word.
func (p *page) writeLabelled(labelStyle style, label string, textStyle style, text string) {
	label = format.Safe(label)
	indent := ansi.StringWidth(label)
	lead := p.paint(labelStyle, label)
	for _, line := range wrap(format.Safe(text), p.width-indent) {
		p.text.WriteString(lead + p.paint(textStyle, line) + "\n")
		lead = strings.Repeat(" ", indent)
	}
}

func (p *page) gap() { p.text.WriteByte('\n') }

func (p *page) heading(text string) {
	p.gap()
	p.writeLabelled(plain, "", bold, text)
}

// table right-aligns all columns but the last, which holds names and wraps: a name that
// is cut short cannot be pasted into kubectl. The first row is the header.
func (p *page) table(indent string, rows [][]string) {
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i, cell := range row[:last] {
			widths[i] = max(widths[i], len(cell))
		}
	}
	rowStyle := faint
	for _, row := range rows {
		figures := indent
		for i, cell := range row[:last] {
			figures += strings.Repeat(" ", widths[i]-len(cell)) + cell + "  "
		}
		p.writeLabelled(rowStyle, figures, rowStyle, row[last])
		rowStyle = plain
	}
}

func (p *page) paint(s style, text string) string {
	if !p.colour || s == plain || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// wrap breaks at spaces alone, and not at hyphens as the libraries do, so that object
// names stay whole. Only a word that is wider than a line is split.
func wrap(text string, width int) []string {
	width = max(width, 1)
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		switch size := ansi.StringWidth(word); {
		case last >= 0 && ansi.StringWidth(lines[last])+1+size <= width:
			lines[last] += " " + word
		case size > width:
			lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
		default:
			lines = append(lines, word)
		}
	}
	return lines
}
