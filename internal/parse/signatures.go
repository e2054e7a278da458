package parse

import (
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxSignatures bounds the cache. A full one is emptied, which costs time and nothing else.
const maxSignatures = 4096

// signatureParts is the input to a [model.LineSignature]. Its slices may point into the
// current line.
type signatureParts struct {
	action                      model.Action
	precision                   model.Precision
	hasPass                     bool
	operator                    string
	controller, logger          []byte
	group, kind, resource, hint []byte
	phrase                      []byte
}

// knownSignature is a cached signature, with the scope of its type.
type knownSignature struct {
	*model.LineSignature
	// clusterScoped is true for the built-in types that have no namespace.
	clusterScoped bool
}

// signatures is a cache that lets all lines with the same signature share one copy.
type signatures struct {
	byParts map[string]knownSignature
	key     []byte
}

func (s *signatures) get(parts *signatureParts) knownSignature {
	s.key = append(s.key[:0], byte(parts.action), byte(parts.precision), flag(parts.hasPass), flag(parts.group != nil))
	for _, text := range [...]*[]byte{
		&parts.controller, &parts.logger, &parts.group, &parts.kind, &parts.resource, &parts.hint, &parts.phrase,
	} {
		n := min(len(*text), model.MaxName)
		s.key = append(s.key, byte(n)) //nolint:gosec // MaxName fits a byte.
		s.key = append(s.key, (*text)[:n]...)
	}
	s.key = append(s.key, parts.operator...)
	known, found := s.byParts[string(s.key)]
	if !found {
		if len(s.byParts) >= maxSignatures {
			clear(s.byParts)
		}
		known = parts.build()
		s.byParts[string(s.key)] = known
	}
	return known
}

func (p *signatureParts) build() knownSignature {
	name := func(text []byte) string { return clean(text, model.MaxName) }
	signature := model.NewLineSignature(model.LineSignature{
		Action:     p.action,
		Operator:   name([]byte(p.operator)),
		Controller: name(p.controller),
		Logger:     name(p.logger),
		Type: model.Type{
			Group:    model.Part{Value: name(p.group), Known: p.group != nil},
			Kind:     model.OrNull(name(p.kind)),
			Resource: model.OrNull(name(p.resource)),
		},
		KindHint:  name(p.hint),
		Phrase:    name(p.phrase),
		HasPass:   p.hasPass,
		Precision: p.precision,
	})
	builtin, _ := kube.BuiltinOf(signature.Type)
	return knownSignature{signature, builtin.ClusterScoped}
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
