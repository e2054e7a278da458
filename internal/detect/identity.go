package detect

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const noObject = -1

// resolveObjects sorts the signatures of one key into objects: a Widget and its ConfigMap
// may share a name, while "Widget", "widgets" and no type at all may be one object.
func (r *Roles) resolveObjects() {
	for i := range r.roles {
		r.roles[i].object = noObject
	}
	// Types with a group go first, so that one without cannot bridge two groups.
	for _, withGroup := range []bool{true, false} {
		for i, signature := range r.cast {
			if signature.Type.Named() && signature.Type.Group.Known == withGroup {
				r.roles[i].object = r.objectOfType(signature.Type)
			}
		}
	}
	typed, untyped := len(r.types), noObject
	for i, signature := range r.cast {
		if signature.Type.Named() {
			continue
		}
		if r.roles[i].object = r.likeliestObject(signature, typed); r.roles[i].object == noObject {
			r.roles[i].object, untyped = typed, typed
		}
	}
	if untyped != noObject {
		r.types = append(r.types, model.Type{})
	}
	for object := range r.types {
		r.takeHint(object)
	}
}

func (r *Roles) objectOfType(stated model.Type) int {
	for i := range r.types {
		if known := &r.types[i]; sameType(*known, stated) {
			// Of two spellings, the one with capitals sorts first and is the kind's own.
			if known.Kind == "" || stated.Kind != "" && stated.Kind < known.Kind {
				known.Kind = stated.Kind
			}
			known.Resource = cmp.Or(known.Resource, stated.Resource)
			return i
		}
	}
	r.types = append(r.types, stated)
	return len(r.types) - 1
}

func sameType(a, b model.Type) bool {
	switch {
	case a.Group.Known && b.Group.Known && a.Group.Value != b.Group.Value:
		return false
	case a.Kind != "" && b.Kind != "":
		return strings.EqualFold(string(a.Kind), string(b.Kind))
	case a.Resource != "" && b.Resource != "":
		return a.Resource == b.Resource
	}
	return kube.IsResourceOf(string(a.Resource), string(b.Kind)) || kube.IsResourceOf(string(b.Resource), string(a.Kind))
}

// likeliestObject picks the typed object that a line with no type is about, if one
// stands out.
func (r *Roles) likeliestObject(signature *model.LineSignature, typed int) int {
	best, bestRank := noObject, 0
	for object := range typed {
		rank := 0
		for j, other := range r.cast {
			if other.Type.Named() && r.roles[j].object == object {
				rank = max(rank, typeClaim(signature, other, r.types[object]))
			}
		}
		if rank > bestRank {
			best, bestRank = object, rank
		} else if rank == bestRank {
			best = noObject
		}
	}
	return best
}

// typeClaim ranks how well other, of type t, tells the type of signature; zero is not at all.
func typeClaim(signature, other *model.LineSignature, t model.Type) int {
	reconciled := other.Action != model.ActionConflict && !other.Action.FromCluster() && other.Operator == signature.Operator
	_, builtin := kube.BuiltinOf(t)
	switch {
	case reconciled && signature.Controller != "" && signature.Controller == other.Controller:
		return 5
	case namesType(signature.Controller, t) || namesType(signature.Logger, t) || !builtin && namesType(signature.KindHint, t):
		return 4
	case signature.Controller != "" && other.Controller != "" && signature.Controller != other.Controller:
		return 0
	case reconciled && !builtin:
		return 3
	case reconciled:
		return 2
	case !builtin && (other.Operator == signature.Operator || other.Action.FromCluster()):
		// A built-in of the same name is more often a child than the object itself.
		return 1
	}
	return 0
}

// takeHint gives an object with no stated kind the one that its lines suggest, if they agree.
func (r *Roles) takeHint(object int) {
	t := &r.types[object]
	if t.Kind != "" {
		return
	}
	var hints []string
	hasStart := r.hasSignature(object, model.ActionStart)
	for i, signature := range r.cast {
		subStep := signature.Action == model.ActionMaybeStart && hasStart
		fits := t.Resource == "" || kube.IsResourceOf(string(t.Resource), signature.KindHint)
		if r.roles[i].object == object && signature.KindHint != "" && !subStep && fits && !slices.Contains(hints, signature.KindHint) {
			hints = append(hints, signature.KindHint)
		}
	}
	if len(hints) > 1 {
		hints = slices.DeleteFunc(hints, isBuiltinKind)
	}
	if len(hints) == 1 {
		t.Kind = model.OrNull(hints[0])
	}
}

func (r *Roles) hasSignature(object int, event model.Action) bool {
	for i, signature := range r.cast {
		if r.roles[i].object == object && signature.Action == event {
			return true
		}
	}
	return false
}

func isBuiltinKind(kind string) bool {
	_, found := kube.BuiltinNamed(kind)
	return found
}

// namesType reports whether a controller's or logger's name, such as "managed/blob-vault"
// or "BlobVaultReconciler", spells the type in some run of its words.
func namesType(name string, t model.Type) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = words[:min(len(words), 12)]
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			run := strings.Join(words[from:to], "")
			run = strings.TrimSuffix(strings.TrimSuffix(run, "controller"), "reconciler")
			if run != "" && (sameType(model.Type{Kind: model.OrNull(run)}, t) || sameType(model.Type{Resource: model.OrNull(run)}, t)) {
				return true
			}
		}
	}
	return false
}

func mentions(text, word string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(word))
}
