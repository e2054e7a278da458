package parse

import (
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxVoices bounds the cache. A full one is emptied, which costs time and nothing else.
const maxVoices = 4096

// voiceParts is a [model.Voice] whose text still lies in the line.
type voiceParts struct {
	event                       model.Event
	precision                   model.Precision
	hasPass                     bool
	operator                    string
	controller, logger          []byte
	group, kind, resource, hint []byte
	mark                        []byte
}

// knownVoice is a voice with what follows from it.
type knownVoice struct {
	*model.Voice
	// clusterScoped is true for the built-in types that have no namespace.
	clusterScoped bool
}

// voices shares one Voice among all the lines that have it.
type voices struct {
	byParts map[string]knownVoice
	key     []byte
}

func (v *voices) get(parts *voiceParts) knownVoice {
	v.key = append(v.key[:0], byte(parts.event), byte(parts.precision), flag(parts.hasPass), flag(parts.group != nil))
	for _, text := range [...]*[]byte{
		&parts.controller, &parts.logger, &parts.group, &parts.kind, &parts.resource, &parts.hint, &parts.mark,
	} {
		n := min(len(*text), model.MaxName)
		v.key = append(v.key, byte(n)) //nolint:gosec // MaxName fits a byte.
		v.key = append(v.key, (*text)[:n]...)
	}
	v.key = append(v.key, parts.operator...)
	known, found := v.byParts[string(v.key)]
	if !found {
		if len(v.byParts) >= maxVoices {
			clear(v.byParts)
		}
		known = parts.build()
		v.byParts[string(v.key)] = known
	}
	return known
}

func (p *voiceParts) build() knownVoice {
	name := func(text []byte) string { return clean(text, model.MaxName) }
	voice := model.NewVoice(model.Voice{
		Event:      p.event,
		Operator:   name([]byte(p.operator)),
		Controller: name(p.controller),
		Logger:     name(p.logger),
		Type: model.Type{
			Group:    model.Part{Value: name(p.group), Known: p.group != nil},
			Kind:     model.OrNull(name(p.kind)),
			Resource: model.OrNull(name(p.resource)),
		},
		KindHint:  name(p.hint),
		Mark:      name(p.mark),
		HasPass:   p.hasPass,
		Precision: p.precision,
	})
	builtin, _ := kube.BuiltinOf(voice.Type)
	return knownVoice{voice, builtin.ClusterScoped}
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
