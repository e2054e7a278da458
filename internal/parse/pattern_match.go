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
// them. So the parser learns what each such pattern means, and decodes only the lines that
// fit none. Failures and conflicts are always decoded.

// meaning is all that the parser makes of an ordinary line, but for the text in its slots.
type meaning struct {
	lineStats
	// used is false for a line that names no object, and observed for one that adds nothing.
	used, observed bool
	action         model.Action
	hasPass        bool
	// clusterScoped tells that the namespace is stated to be empty.
	clusterScoped                                 bool
	controller, logger, group, kind, hint, phrase string
	hasGroup                                      bool
	message                                       string
}

// knownLine is a learnt pattern's meaning, with its latest signature.
type knownLine struct {
	meaning
	message   []byte
	signature *model.LineSignature
}

// known is the patterns that a parser has learnt.
type known struct {
	tree     pattern.Tree[knownLine]
	captures pattern.Captures
	// credit pays for learning, so that lines which never repeat cost little extra.
	credit int
	// Lines come in runs with one time, so the latest is kept as it was written and read.
	stampText []byte
	stamp     logline.Stamp
}

// stampWidth reads the time that text begins with into k.stamp.
func (k *known) stampWidth(text []byte) int {
	width := len(k.stampText)
	if width > 0 && len(text) > width && bytes.Equal(text[:width], k.stampText) && !logline.MayContinueStamp(text[width]) {
		return width
	}
	if k.stamp, width = logline.ReadStamp(text); k.stamp.Time == 0 {
		width = 0
	}
	k.stampText = append(k.stampText[:0], text[:width]...)
	return width
}

// takeKnown takes a line that fits a learnt pattern, and reports whether it did.
func (p *Parser) takeKnown(record *intake.Record) bool {
	k := &p.known
	if len(record.Text) > maxPatternBytes || record.Frame {
		return false
	}
	line := k.tree.Match(record.Text, &k.captures)
	if line == nil || line.used && !line.fits(&k.captures) || !line.format.Known() && logline.OpensWithStamp(record.Text) {
		return false
	}
	stream := p.streamOf(record.Source)
	if len(stream.awaitingSite) > 0 && callsite.OpensTrace(record.Text) {
		return false
	}
	k.credit = min(k.credit+hitCredit, maxCredit)
	stream.awaitingSite, stream.finder = stream.awaitingSite[:0], callsite.Finder{}
	var own logline.Stamp
	if text := k.captures[pattern.Stamp]; text != nil {
		if own = k.stamp; !bytes.Equal(text, k.stampText) {
			own, _ = logline.ReadStamp(text)
		}
	}
	at, precision := p.timeOf(own, record, stream)
	if line.observed {
		p.observeKnown(line, record, at, precision)
	}
	stream.count(&line.lineStats, at, line.used)
	p.countRecord(stream, line.used)
	return true
}

// fits rules out the slot values that the parser would read in a way of their own.
func (k *knownLine) fits(captures *pattern.Captures) bool {
	name, namespace := captures[pattern.Name], captures[pattern.Namespace]
	return isPlainName(name) && !isCounter(captures[pattern.ID]) && !bytes.Contains(k.message, name) &&
		(namespace == nil || isPlainName(namespace) && isNamespace(namespace) && !isAPIVersion(namespace) && !bytes.Contains(k.message, namespace))
}

// isPlainName leaves out what may be read as a number or a literal.
func isPlainName(name []byte) bool {
	switch string(name) {
	case "true", "false", "null", "nil":
		return false
	}
	return len(name) <= model.MaxName && name[0] >= 'a'
}

func (p *Parser) observeKnown(line *knownLine, record *intake.Record, at model.Time, precision model.Precision) {
	captures, source := &p.known.captures, record.Source
	if signature := line.signature; signature == nil || signature.Precision != precision || signature.Operator != source.Operator {
		line.signature = p.signatures.get(line.signatureParts(source.Operator, precision)).LineSignature
	}
	seen := model.Observation{Time: at, Order: cmp.Or(int64(record.Time), record.Number), Signature: line.signature, Source: source}
	if line.hasPass {
		seen.Pass = hashOfPass(captures[pattern.ID])
	}
	namespace := captures[pattern.Namespace]
	if line.clusterScoped {
		namespace = statedEmpty
	}
	if entry := p.batch.entry(namespace, captures[pattern.Name]); p.fileOrdinary(entry, record, &seen) {
		entry.Observations[len(entry.Observations)-1].Text = clean(record.Text, model.MaxText)
	}
}

func (m *meaning) signatureParts(operator string, precision model.Precision) *signatureParts {
	return &signatureParts{
		action: m.action, precision: precision, hasPass: m.hasPass, operator: operator,
		controller: []byte(m.controller), logger: []byte(m.logger), phrase: []byte(m.phrase),
		group: partBytes(model.Part{Value: m.group, Known: m.hasGroup}), kind: []byte(m.kind), hint: []byte(m.hint),
	}
}
