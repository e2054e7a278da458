package manifest

import (
	"bytes"
	"regexp"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// document is an object in YAML or from kubectl describe that is being gathered line by line. A
// YAML library's splitter does not serve, because log lines and prose may stand before and after
// the object with no "---", and a list may be too large to hold.
type document struct {
	form form
	// margin is how far the whole document is indented, as it may be in a paste.
	margin int
	// quoted is set if its lines begin with Markdown's ">".
	quoted   bool
	firstKey string
	text     boundedText
	// certain is set once a line has shown that this is an object and not log text.
	certain bool
	// inEvents is set in the Events section, which is the last in describe's output.
	inEvents bool
	events   boundedText
	table    eventTable

	list       List
	inItems    bool
	isList     bool
	item       boundedText
	itemIndent int
}

type form uint8

const (
	noDocument form = iota
	yamlForm
	describedForm
	tableForm
	statusForm
)

func (doc *document) open() bool { return doc.form != noDocument }

// boundedText gathers lines up to a limit in bytes.
type boundedText struct {
	lines    []byte
	tooLarge bool
}

func (c *boundedText) add(line []byte, limit int) {
	if c.tooLarge = c.tooLarge || len(c.lines)+len(line) >= limit; !c.tooLarge {
		c.lines = append(append(c.lines, line...), '\n')
	}
}

var (
	yamlStart = regexp.MustCompile(`^(?:(?:- )?apiVersion: +["']?(?:[a-z0-9.-]+/)?v[0-9a-z]+["']?|kind: +["']?[A-Z]\w*["']?|` +
		`(?:items|metadata|object):|type: (?:ADDED|MODIFIED|DELETED))\s*(?: #.*)?$`)
	describedStart = regexp.MustCompile(`^Name: +[^\s"]+\s*$`)
)

// formOpenedBy returns the form of document that the first line of data may begin. The line must
// have no indentation.
func formOpenedBy(data []byte) form {
	if opensStatus(data) {
		return statusForm
	}
	if len(data) == 0 || !ascii.IsLetter(data[0]) && data[0] != '-' ||
		!ascii.HasAnyPrefix(data, "apiVersion:", "- apiVersion:", "kind:", "items:", "metadata:", "object:", "type:", "Name:", "LAST SEEN", "NAMESPACE") {
		return noDocument
	}
	switch line, _, _ := bytes.Cut(data, []byte("\n")); {
	case yamlStart.Match(line):
		return yamlForm
	case describedStart.Match(line):
		return describedForm
	case tableStart.Match(line):
		return tableForm
	}
	return noDocument
}

func indentOf(line []byte) (indent int) {
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent
}

// untabbed indents with spaces a line that an editor has indented with tabs, which YAML forbids.
func untabbed(line []byte) []byte {
	rest := bytes.TrimLeft(line, "\t")
	if len(rest) == len(line) || record.OpensRecord(line) {
		return line
	}
	return append(bytes.Repeat([]byte("  "), len(line)-len(rest)), rest...)
}

// InDocument reports whether the lines of a document are being gathered.
func (r *Reader) InDocument() bool { return r.document.open() }

// OpensDocument reports whether the first line of data, which has no indentation, may
// begin an object in YAML or from kubectl describe.
func OpensDocument(data []byte) bool { return formOpenedBy(data) != noDocument }

// GatherLine reports whether it took the line as part of an object.
func (r *Reader) GatherLine(line []byte) bool {
	doc := &r.document
	line, quoted := bytes.CutPrefix(line, []byte(">"))
	if doc.form == yamlForm || doc.form == statusForm {
		line = untabbed(line)
	}
	indent := indentOf(line)
	if doc.open() {
		if quoted == doc.quoted && (indent >= doc.margin || indent == len(line)) && r.continueDocument(line[min(indent, doc.margin):]) {
			return true
		}
		r.Flush()
	}
	if string(line[indent:]) == "---" && r.AcceptsObjects() {
		return true
	}
	opened := formOpenedBy(line[indent:])
	if opened == noDocument || !r.AcceptsObjects() || r.out.InKlogValue() {
		return false
	}
	*doc = document{form: opened, margin: indent, quoted: quoted}
	if opened == yamlForm && line[indent] == '-' { // Items that were cut out of their list.
		doc.startItems()
	}
	return r.continueDocument(line[indent:])
}

func (r *Reader) continueDocument(line []byte) bool {
	switch r.document.form {
	case describedForm:
		return r.continueDescription(line)
	case tableForm:
		return r.continueTable(line)
	case statusForm:
		return r.continueStatus(line)
	default:
		return r.continueYAML(line)
	}
}

// Flush ends the document that is being gathered. If it did not prove to be an object, its lines
// are written as log text.
func (r *Reader) Flush() {
	if !r.document.open() {
		return
	}
	r.flushItem()
	doc := r.document
	r.document = document{}
	switch {
	case doc.form == tableForm: // Each row has been written.
	case doc.text.tooLarge:
		r.out.Skip(record.TooLarge)
	case !doc.certain && doc.form != describedForm && r.readPasted(doc.text.lines):
	case !doc.certain:
		for line := range bytes.Lines(doc.text.lines) {
			r.out.WriteTidied(line, r.out.Origin, 0)
		}
	case doc.isList:
		r.out.Ignore()
		r.EndList(&doc.list)
	case doc.form == describedForm:
		r.out.Ignore()
		object := describedToJSON(doc.text.lines)
		r.ReadObject(object)
		r.readDescribedEvents(object, doc.events.lines)
	default:
		if object, err := yamlToJSON(doc.text.lines); err != nil || !r.ReadObject(object) {
			r.SkipObject()
		}
	}
}
