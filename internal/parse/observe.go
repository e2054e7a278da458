package parse

import (
	"bytes"
	"cmp"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/callsite"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// observe adds the current line's observations to the batch.
func (p *Parser) observe(record *intake.Record, stream *stream, at model.Time, precision model.Precision) {
	l := &p.line
	seen := model.Observation{
		Time:   at,
		Order:  cmp.Or(int64(record.Time), record.Number),
		Pass:   l.passHash(record.Source),
		Source: record.Source,
	}
	parts := signatureParts{
		precision:  precision,
		hasPass:    seen.Pass != 0,
		operator:   record.Source.Operator,
		controller: l.value(RoleController),
		logger:     ownLogger(l.Logger),
	}
	if len(l.targets) == 0 && !l.action.Fails() {
		p.observeOrdinary(record, &seen, &parts)
		return
	}

	p.scratch = l.AppendWithoutStack(p.scratch[:0])
	seen.Line, seen.Text = p.ranker.Identify(record), excerpt(p.scratch, model.MaxText)
	detail := l.detail(p.errors.of(l.reportedError()))
	var entry *keyEntry
	if l.object.name != nil {
		seen.Signature, entry = p.objectSignature(parts), p.batch.entry(l.object.namespace, l.object.name)
		detail.Parent = &model.Object{Type: seen.Signature.Type, Key: entry.Key}
	}
	rejected := p.observeConflicts(stream, seen, parts, detail)
	if entry != nil {
		detail.Parent, detail.Rejected = nil, rejected
		seen.Detail = &detail
		p.fileDetailed(entry, stream, &seen)
	}
	if l.HasStack() {
		stream.awaitingSite = stream.awaitingSite[:0]
	}
}

// observeOrdinary adds a line that has no failure or conflict, unless it would add nothing.
func (p *Parser) observeOrdinary(record *intake.Record, seen *model.Observation, parts *signatureParts) {
	l := &p.line
	if !l.isInformative() {
		return
	}
	seen.Signature, seen.Detail = p.objectSignature(*parts), l.stepDetail()
	p.fileOrdinary(p.batch.entry(l.object.namespace, l.object.name), record, seen, func() []byte {
		p.scratch = l.AppendWithoutStack(p.scratch[:0])
		return p.scratch
	})
}

// stepDetail gives a step without a pass id the hash of its message, by which a loop shows in a
// log that has no passes. It is nil for any other line.
func (l *line) stepDetail() *model.Detail {
	if l.action != model.ActionStep || l.hasPass() {
		return nil
	}
	return &model.Detail{Echo: max(xxhash.Sum64(l.Message), 1)}
}

// isInformative is false for a step that gives nothing but the object's name.
func (l *line) isInformative() bool {
	return l.action != model.ActionStep || l.hasPass() || l.object.kind != nil || l.object.hint != nil || len(l.value(RoleController)) > 0
}

// fileOrdinary adds an observation unless it repeats a step. It calls text if the observation
// is one of the sample that keeps it.
func (p *Parser) fileOrdinary(entry *keyEntry, record *intake.Record, seen *model.Observation, text func() []byte) {
	action := seen.Signature.Action
	if action == model.ActionStep && entry.repeats(seen) {
		return
	}
	sample := mix(seen.Pass, uint64(action))
	if seen.Pass == 0 {
		seen.Line = p.ranker.Identify(record)
		sample = seen.Line
	}
	if sample%model.TextSampling == 0 {
		seen.Text = clean(text(), model.MaxText)
	}
	p.batch.add(entry, seen)
}

// objectSignature returns the signature of the line's observation of its own object. It also
// empties the object's namespace if the type is known to be cluster-scoped.
func (p *Parser) objectSignature(parts signatureParts) *model.LineSignature {
	object := &p.line.object
	parts.action, parts.phrase = p.line.action, p.line.phrase
	parts.group, parts.kind, parts.hint = object.group, object.kind, object.hint
	signature := p.signatures.get(&parts)
	object.applyScope(signature)
	return signature.LineSignature
}

func (r *reference) applyScope(signature knownSignature) {
	// An object with a namespace and no group may be of a custom type that shares a built-in
	// type's name.
	if signature.clusterScoped && (r.namespace == nil || r.group != nil) {
		r.namespace = statedEmpty
	}
}

// fileDetailed adds an observation that has a Detail. A stack trace in the next records may give
// its call site.
func (p *Parser) fileDetailed(entry *keyEntry, s *stream, seen *model.Observation) {
	p.batch.add(entry, seen)
	s.awaitingSite = append(s.awaitingSite, seen.Detail)
}

func (l *line) detail(errorText string) model.Detail {
	detail := model.Detail{Error: errorText, Gone: l.tellsOfDeletion(), Loose: l.isLooseFailure()}
	detail.Tentative, detail.ElectionLock = l.isTentative(), l.isAboutElectionLock()
	if len(l.Caller) > 0 {
		detail.Echo = xxhash.Sum64(l.Caller)
	} else {
		detail.Echo = xxhash.Sum64String(l.wordingOf(l.Message))
	}
	if l.HasStack() {
		detail.Site = clean(callsite.InStack(l.Stack()), model.MaxName)
	} else if !bytes.HasPrefix(l.head, []byte(reconcilerError)) && l.opening.action != model.ActionPanic {
		detail.Site = clean(callsite.OfCaller(l.Caller), model.MaxName)
	}
	return detail
}

// reportedError returns the error's text. For a conflict, it returns whichever of the error,
// the message and the fields holds the conflict.
func (l *line) reportedError() []byte {
	text := l.errorText()
	if len(l.targets) == 0 || conflict.Index(text) >= 0 {
		return text
	}
	if conflict.Index(l.Message) >= 0 {
		return l.Message
	}
	for _, field := range l.Fields {
		if conflict.Index(field.Value) >= 0 {
			return l.Text(field.Value)
		}
	}
	return text
}

// passHash returns a non-zero hash of the line's pass id, or zero if it has none. A counter is
// unique only within one process and controller, so those are hashed with it.
func (l *line) passHash(source *model.Source) uint64 {
	id := l.passID()
	if id == nil {
		return 0
	}
	hash := hashOfPass(id)
	if isCounter(id) {
		owner := l.value(RoleController)
		if owner == nil {
			owner = l.Logger
		}
		hash = mix(mix(hash, uint64(source.ID())), xxhash.Sum64(owner)) //nolint:gosec // An ID is not negative.
	}
	return max(hash, 1)
}

func hashOfPass(id []byte) uint64 { return max(xxhash.Sum64(id), 1) }

func (l *line) passID() []byte {
	switch {
	case !l.hasPass():
		return nil
	case l.has(RolePassID):
		return l.value(RolePassID)
	case l.number != nil:
		return l.number
	}
	return l.value(RolePassNumber)
}

func isCounter(id []byte) bool {
	for _, c := range id {
		if !isDigit(c) {
			return false
		}
	}
	return len(id) > 0
}

// mix combines two hashes. The results are stored, so it must never change.
func mix(a, b uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	hash := (a ^ (b+1)*golden) * golden
	return hash ^ hash>>32
}
