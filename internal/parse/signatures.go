package parse

import (
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxSignatures bounds the cache. A full one is emptied, which costs time and nothing else.
const maxSignatures = 4096

// signatureParts is a [model.LineSignature] whose text still lies in the line.
type signatureParts struct {
	action                      model.Action
	precision                   model.Precision
	hasPass                     bool
	operator                    string
	controller, logger          []byte
	group, kind, resource, hint []byte
	phrase                      []byte
}

// knownSignature is a signature with what follows from it.
type knownSignature struct {
	*model.LineSignature
	// clusterScoped is true for the built-in types that have no namespace.
	clusterScoped bool
}

// signatures shares one Signature among all the lines that have it.
type signatures struct {
	byParts map[string]knownSignature
	key     []byte
}

func (v *signatures) get(parts *signatureParts) knownSignature {
	v.key = append(v.key[:0], byte(parts.action), byte(parts.precision), flag(parts.hasPass), flag(parts.group != nil))
	for _, text := range [...]*[]byte{
		&parts.controller, &parts.logger, &parts.group, &parts.kind, &parts.resource, &parts.hint, &parts.phrase,
	} {
		n := min(len(*text), model.MaxName)
		v.key = append(v.key, byte(n)) //nolint:gosec // MaxName fits a byte.
		v.key = append(v.key, (*text)[:n]...)
	}
	v.key = append(v.key, parts.operator...)
	known, found := v.byParts[string(v.key)]
	if !found {
		if len(v.byParts) >= maxSignatures {
			clear(v.byParts)
		}
		known = parts.build()
		v.byParts[string(v.key)] = known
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
