package parse

import (
	"bytes"
	"cmp"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/callsite"
	"github.com/loopwatch/loopwatch/internal/parse/pattern"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// Programs log the same few lines over and over, with another time, name, id or number in
// them. So the parser caches its result for each such pattern, and decodes only the lines
// that match none. Failures and conflicts are always decoded.
//
// A pattern must never change a result. Two rules see to that:
//
//   - A slot stands only where the parser's use of the text is known (pattern_slots.go).
//   - A slot accepts only values that pass all of the parser's tests alike ([cachedLine.accepts]).
//
// Code that starts to test a name, an id or a field's value in a new way must keep both true.

// cachedLine is the parser's result for every line of one pattern.
type cachedLine struct {
	stats  lineStats
	layout logline.StampLayout
	// used is true if the line names an object, and informative if it also gives an observation.
	used, informative bool
	// clusterScoped is true if the object is known to have no namespace.
	clusterScoped bool
	// prose is the line's message and error, in which the parser looks for the object's name.
	prose  []byte
	parts  signatureParts
	detail *model.Detail
	// errorWording is set for a [model.SignError]. Only its repeats within a second are not decoded.
	errorWording uint64
	// signature is the latest one built from parts.
	signature *model.LineSignature
}

// patternCache holds the patterns that a parser has learnt.
type patternCache struct {
	tree     pattern.Tree[cachedLine]
	captures pattern.Captures
	// credit limits learning, so that lines which never repeat cost little extra.
	credit int
	// known is true while a line is decoded although it has a pattern.
	known bool
	// Many lines in a row have the same time, so the latest is kept with its reading.
	stampText []byte
	stamp     logline.Stamp
	layout    logline.StampLayout
}

// readStamp reads the time that text begins with into c, and returns its width.
func (c *patternCache) readStamp(text []byte) int {
	width := len(c.stampText)
	if width > 0 && len(text) > width && bytes.Equal(text[:width], c.stampText) && logline.EndsStamp(text[width]) {
		return width
	}
	c.stamp, c.layout, width = logline.ReadStamp(text)
	c.stampText = append(c.stampText[:0], text[:width]...)
	return width
}

// takeCached takes a line that matches a learnt pattern, and reports whether it did.
func (p *Parser) takeCached(record *intake.Record) bool {
	c := &p.patterns
	if len(record.Text) > maxPatternBytes || record.Frame || record.Audit {
		return false
	}
	line := c.tree.Match(record.Text, &c.captures)
	if line == nil || line.used && !line.accepts(&c.captures) || !line.stats.format.Known() && logline.OpensWithStamp(record.Text) {
		return false
	}
	var own logline.Stamp
	if text := c.captures[pattern.Stamp]; text != nil {
		if !bytes.Equal(text, c.stampText) { // The tree has tried another time since.
			c.readStamp(text)
		}
		if own = c.stamp; c.layout != line.layout {
			return false
		}
	}
	stream := p.streamOf(record.Source)
	if len(stream.awaitingSite) > 0 && callsite.OpensTrace(record.Text) {
		return false
	}
	c.credit = min(c.credit+hitCredit, maxCredit)
	stream.awaitingSite, stream.finder = stream.awaitingSite[:0], callsite.Finder{}
	at, precision := p.timeOf(own, record, stream)
	if line.errorWording != 0 && stream.errors.wants(at, line.errorWording) {
		c.known = true
		return false
	}
	if line.informative {
		p.observeCached(line, record, at, precision)
	}
	stream.count(&line.stats, at, line.used)
	p.countRecord(stream, line.used)
	return true
}

// accepts reports whether the slots hold ordinary values. The line that teaches a pattern
// must pass too, so that the parser's tests give the same answers for all of its lines.
func (c *cachedLine) accepts(captures *pattern.Captures) bool {
	name, namespace, id := captures[pattern.Name], captures[pattern.Namespace], captures[pattern.ID]
	return c.acceptsName(name) &&
		(namespace == nil || c.acceptsName(namespace) && isNamespacedName(&reference{namespace: namespace, name: name})) &&
		len(id) <= model.MaxName && !isCounter(id) && logline.LiteralOf(id) == logline.NotLiteral
}

// acceptsName refuses what may be read as a number, a literal or an API version, and a
// name that the message or the error may mention, whole or up to its first dot.
func (c *cachedLine) acceptsName(name []byte) bool {
	head, _, _ := bytes.Cut(name, []byte("."))
	return len(name) <= model.MaxName && name[0] >= 'a' && logline.LiteralOf(name) == logline.NotLiteral &&
		!isAPIVersion(name) && !bytes.Contains(c.prose, head)
}

func (p *Parser) observeCached(line *cachedLine, record *intake.Record, at model.Time, precision model.Precision) {
	captures, source, parts := &p.patterns.captures, record.Source, &line.parts
	if line.signature == nil || parts.precision != precision || parts.operator != source.Operator {
		parts.precision, parts.operator = precision, source.Operator
		line.signature = p.signatures.get(parts).LineSignature
	}
	seen := model.Observation{Time: at, Order: cmp.Or(int64(record.Time), record.Number), Signature: line.signature, Source: source, Detail: line.detail}
	if parts.hasPass {
		seen.Pass = hashOfPass(captures[pattern.ID])
	}
	namespace := captures[pattern.Namespace]
	if line.clusterScoped {
		namespace = statedEmpty
	}
	p.fileOrdinary(p.batch.entry(namespace, captures[pattern.Name]), record, &seen, func() []byte { return record.Text })
}
