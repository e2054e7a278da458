package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/parse/pattern"
)

const (
	maxPatterns = 4096
	// maxPatternBytes keeps every value of a matched line short enough to be read whole.
	maxPatternBytes = model.MaxText

	// Learning a line costs more than decoding it. A new parser may learn 512 lines at once.
	// After that, it may learn one for every 8 hits or 64 misses.
	learnCost, missCredit, hitCredit = 64, 1, 8
	maxCredit                        = 512 * learnCost
)

// learn makes a pattern of the line that has just been decoded and observed. A parser
// that explains learns nothing, because an explanation needs the decoded line.
func (p *Parser) learn(text []byte) {
	c, l := &p.patterns, &p.line
	if c.known {
		c.known = false
		return
	}
	if c.credit += missCredit; c.credit < learnCost || len(text) > maxPatternBytes || p.options.Explain != nil || !l.cacheable(text) {
		return
	}
	c.credit -= learnCost
	line := l.cached()
	if line.used && !line.acceptsOwn(l) {
		return
	}
	slots, layout, ok := l.findSlots(p.words)
	if !ok {
		return
	}
	if c.tree.Len() >= maxPatterns {
		c.tree.Clear()
	}
	line.layout = layout
	c.tree.Add(pattern.Cut(text, slots), line)
}

// cacheable is false for a line that must be decoded each time. That includes any line
// that other values could turn into a conflict.
func (l *line) cacheable(text []byte) bool {
	if len(l.targets) > 0 || l.object.name != nil && (l.action.Fails() || l.HasStackField() || l.object.inMessage || isCounter(l.passID())) {
		return false
	}
	return (l.sign == "" || l.sign.IsError()) && !isCrash(text) && !l.startsWorkers() && conflict.Index(text) < 0
}

// cached copies the line's result.
func (l *line) cached() *cachedLine {
	object := &l.object
	used := object.name != nil
	line := &cachedLine{stats: l.stats(used), used: used}
	if l.sign.IsError() {
		line.errorWording = l.errorWording()
	}
	if !used {
		return line
	}
	line.informative, line.detail = l.isInformative(), l.stepDetail()
	line.clusterScoped = object.namespace != nil && len(object.namespace) == 0
	line.prose = slices.Concat(l.Message, l.value(RoleError))
	if masked := clean(l.Message, model.MaxText); masked != string(l.Message) {
		line.prose = append(line.prose, masked...)
	}
	line.parts = signatureParts{
		action: l.action, hasPass: l.hasPass(), phrase: bytes.Clone(l.phrase),
		controller: bytes.Clone(l.value(RoleController)), logger: bytes.Clone(ownLogger(l.Logger)),
		group: bytes.Clone(object.group), kind: bytes.Clone(object.kind), hint: bytes.Clone(object.hint),
	}
	return line
}

// acceptsOwn reports whether the pattern would match and accept the line that teaches it.
func (c *cachedLine) acceptsOwn(l *line) bool {
	own := pattern.Captures{pattern.Name: l.object.name, pattern.ID: l.passID()}
	if len(l.object.namespace) > 0 {
		own[pattern.Namespace] = l.object.namespace
	}
	for _, value := range own {
		if pattern.Name.Width(value) < len(value) {
			return false
		}
	}
	// If two of them are equal, a second mention of one could be taken for the other.
	name, namespace, id := own[pattern.Name], own[pattern.Namespace], own[pattern.ID]
	distinct := !bytes.Equal(name, namespace) && !bytes.Equal(name, id) && (id == nil || !bytes.Equal(namespace, id))
	return distinct && c.accepts(&own)
}
