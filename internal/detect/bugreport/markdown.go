package bugreport

import (
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

var (
	// ordinary matches a word or a figure, such as "another's", "1,797", "2.7/s" or "10:04:00".
	ordinary = regexp.MustCompile(`^(\pL+(['-]\pL+)*|\d+([,.:-]\d+)*(/[a-z]+)?)?$`)
	// commitLike matches what a tracker would link to a commit.
	commitLike = regexp.MustCompile(`[0-9a-fA-F]{7}`)
	listMarker = regexp.MustCompile(`^(\d+)([.)])( |$)`)
	backticks  = regexp.MustCompile("`+")
	// address matches an e-mail address, also in a URL, and not a Go module's "@v1.2.3".
	address = regexp.MustCompile(`[\pL\d][\pL\d._+-]*(@|%40)([\pL\d-]+\.)+\pL{2,}\b`)
	// machine matches the addresses that are no person's, and that a maintainer may need.
	machine = regexp.MustCompile(`^git@|\.gserviceaccount\.com$|@v\d+\.\d`)
)

// safe escapes control characters and leaves out people's e-mail addresses, since a
// tracker is often public.
func safe(text string) string {
	return format.Safe(address.ReplaceAllStringFunc(text, func(found string) string {
		if machine.MatchString(found) {
			return found
		}
		return "[e-mail]"
	}))
}

// Prose makes a sentence that may quote a log safe on one line of Markdown. Whatever is
// not an ordinary word goes into a code span: trackers find mentions, references and
// addresses after they have undone backslash escapes, but leave code alone.
func Prose(text string) string {
	var words []string
	for word := range strings.FieldsSeq(safe(text)) {
		opened := strings.TrimLeft(word, `("`)
		core := strings.TrimRight(opened, `.,;:)"…`)
		if !ordinary.MatchString(core) || commitLike.MatchString(core) {
			word = word[:len(word)-len(opened)] + code(core) + opened[len(core):]
		}
		words = append(words, word)
	}
	return listMarker.ReplaceAllString(strings.Join(words, " "), `$1\$2$3`)
}

// code gives a code span that text cannot close, or nothing for no text.
func code(text string) string {
	if text = strings.TrimSpace(safe(text)); text == "" {
		return ""
	}
	quote := longerRun(text, 1)
	if len(quote) > 1 {
		text = " " + text + " "
	}
	return quote + text + quote
}

// fenced gives a code block that text cannot close.
func fenced(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = safe(line)
	}
	fence := longerRun(text, 3)
	return fence + "text\n" + strings.Join(lines, "\n") + "\n" + fence
}

// longerRun gives more backticks than text has in a row.
func longerRun(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// document is blocks of Markdown, which are escaped already.
type document []string

// section adds nothing where every block is empty.
func (d *document) section(heading string, blocks ...string) {
	if strings.Join(blocks, "") != "" {
		d.add("## " + heading)
		d.add(blocks...)
	}
}

func (d *document) add(blocks ...string) {
	for _, block := range blocks {
		if block != "" {
			*d = append(*d, block)
		}
	}
}

func (d *document) String() string { return strings.Join(*d, "\n\n") + "\n" }

// bullets leaves out empty items.
func bullets(items ...string) string {
	var lines []string
	for _, item := range items {
		if item != "" {
			lines = append(lines, "- "+item)
		}
	}
	return strings.Join(lines, "\n")
}

func each(texts []string, escape func(string) string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = escape(text)
	}
	return escaped
}
