package identity

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const noObject = -1

// resolveObjects groups the signatures of one key into objects. A Widget and its ConfigMap
// may share a name, while "Widget", "widgets" and no type at all may be one object.
func (r *Resolution) resolveObjects() {
	for i := range r.Targets {
		r.Targets[i].Object = noObject
	}
	// Types with a group go first, so that one without cannot merge two groups into one object.
	for _, withGroup := range []bool{true, false} {
		for i, signature := range r.Signatures {
			if signature.Type.Named() && signature.Type.Group.Known == withGroup {
				r.Targets[i].Object = r.objectOfType(signature.Type)
			}
		}
	}
	typed, untyped := len(r.Types), map[string]int{}
	for i, signature := range r.Signatures {
		if signature.Type.Named() {
			continue
		}
		if r.Targets[i].Object = r.likeliestObject(signature, typed); r.Targets[i].Object == noObject {
			if _, found := untyped[signature.Operator]; !found {
				untyped[signature.Operator], r.Types = len(r.Types), append(r.Types, model.Type{})
			}
			r.Targets[i].Object = untyped[signature.Operator]
		}
	}
	for object := range r.Types {
		r.applyKindHint(object)
	}
	r.mergeAlike(typed)
}

// mergeAlike makes one of the objects from a position on that have the same type. Each is one
// operator's, so that the kind which one operator's lines suggest is not given to another's.
func (r *Resolution) mergeAlike(from int) {
	for object := len(r.Types) - 1; object > from; object-- {
		alike := slices.Index(r.Types[from:object], r.Types[object])
		if alike < 0 {
			continue
		}
		r.Types = slices.Delete(r.Types, object, object+1)
		for i := range r.Targets {
			if target := &r.Targets[i]; target.Object == object {
				target.Object = from + alike
			} else if target.Object > object {
				target.Object--
			}
		}
	}
}

func (r *Resolution) objectOfType(stated model.Type) int {
	for i := range r.Types {
		if known := &r.Types[i]; kube.SameType(*known, stated) {
			// Of two spellings, the one with capitals sorts first and is the kind's own.
			if known.Kind == "" || stated.Kind != "" && stated.Kind < known.Kind {
				known.Kind = stated.Kind
			}
			known.Resource = cmp.Or(known.Resource, stated.Resource)
			return i
		}
	}
	r.Types = append(r.Types, stated)
	return len(r.Types) - 1
}

// likeliestObject picks the typed object that a line with no type is about, if one
// stands out.
func (r *Resolution) likeliestObject(signature *model.LineSignature, typed int) int {
	best, bestRank := noObject, 0
	for object := range typed {
		rank, claimed := 0, false
		for j, other := range r.Signatures {
			if other.Type.Named() && r.Targets[j].Object == object {
				rank = max(rank, typeEvidence(signature, other, r.Types[object]))
				claimed = claimed || reconciledByAnother(signature, other)
			}
		}
		if rank == onlyTheName && (claimed || r.speaksOfAnotherType(signature.Operator, r.Types[object])) {
			continue
		}
		if rank > bestRank {
			best, bestRank = object, rank
		} else if rank == bestRank {
			best = noObject
		}
	}
	return best
}

// reconciledByAnother reports whether other shows a different operator at work on its object.
func reconciledByAnother(signature, other *model.LineSignature) bool {
	return other.Operator != signature.Operator && other.Operator != "" && signature.Operator != "" &&
		!other.Action.FromCluster() && (other.ProvesPass() || other.Action.Fails())
}

// speaksOfAnotherType reports whether an operator's lines with no type name a controller or
// suggest a kind, and none of those is t's. A sub-step's kind may be a child's, and is left out.
func (r *Resolution) speaksOfAnotherType(operator string, t model.Type) (speaks bool) {
	for _, signature := range r.Signatures {
		if signature.Operator != operator || signature.Type.Named() {
			continue
		}
		if namesType(signature.Controller, t) || namesType(signature.Logger, t) || namesType(signature.KindHint, t) {
			return false
		}
		hinted := signature.KindHint != "" && signature.Action != model.ActionMaybeStart && !kube.IsBuiltinKind(signature.KindHint)
		speaks = speaks || hinted || signature.Controller != ""
	}
	return speaks
}

// onlyTheName is the rank of an object that exists, and that nothing else ties to a line.
const onlyTheName = 1

// typeEvidence ranks how strongly other, which is about an object of type t, suggests that
// signature is about that object too. Zero is not at all.
func typeEvidence(signature, other *model.LineSignature, t model.Type) int {
	if t.Kind == Others || t.IsOperator() {
		return 0
	}
	reconciled := other.Action != model.ActionConflict && !other.Action.FromCluster() && other.Operator == signature.Operator
	_, builtin := kube.BuiltinOf(t)
	switch {
	case reconciled && signature.Controller != "" && signature.Controller == other.Controller:
		return 6
	case namesType(signature.Controller, t) || namesType(signature.Logger, t) || !builtin && namesType(signature.KindHint, t):
		return 5
	case signature.Controller != "" && other.Controller != "" && signature.Controller != other.Controller:
		return 0
	case reconciled && !builtin:
		return 4
	case reconciled && namesType(other.Logger, t) && signature.Logger != "":
		return 0 // Each of Kubernetes' controllers has a logger of its own, and this is another's.
	case reconciled:
		return 3
	case builtin:
		return 0 // A built-in of the same name is more often a child than the object itself.
	case other.Operator == signature.Operator && (other.Operator != "" || !other.Action.FromCluster()):
		return 2
	case other.Action.FromCluster() && mayBeItsOperator(signature.Operator, t, other.Phrase):
		return onlyTheName
	}
	return 0
}

// mayBeItsOperator reports whether an operator is named after a type, or after the field manager of
// an object's status. A log with no pod was given along with the object, and is taken at its word.
func mayBeItsOperator(operator string, t model.Type, manager string) bool {
	return operator == "" || kube.ShareAWord(operator, t.Label()+" "+t.Group.Value+" "+manager)
}

// applyKindHint gives an object with no stated kind the one that its lines suggest, if they agree.
func (r *Resolution) applyKindHint(object int) {
	t := &r.Types[object]
	if t.Kind != "" {
		return
	}
	var hints []string
	hasStart := r.hasAction(object, model.ActionStart)
	for i, signature := range r.Signatures {
		subStep := signature.Action == model.ActionMaybeStart && hasStart
		fits := t.Resource == "" || kube.IsResourceOf(string(t.Resource), signature.KindHint)
		if r.Targets[i].Object == object && signature.KindHint != "" && !subStep && fits && !slices.Contains(hints, signature.KindHint) {
			hints = append(hints, signature.KindHint)
		}
	}
	if len(hints) > 1 {
		hints = slices.DeleteFunc(hints, kube.IsBuiltinKind)
	}
	if len(hints) == 1 {
		t.Kind = model.OrNull(hints[0])
	}
}

func (r *Resolution) hasAction(object int, action model.Action) bool {
	for i, signature := range r.Signatures {
		if r.Targets[i].Object == object && signature.Action == action {
			return true
		}
	}
	return false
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
			if run != "" && (kube.SameType(model.Type{Kind: model.OrNull(run)}, t) || kube.SameType(model.Type{Resource: model.OrNull(run)}, t)) {
				return true
			}
		}
	}
	return false
}

// ObjectID identifies an object. It changes when later lines first state the kind or the group.
func ObjectID(object model.Object) model.ID {
	scope := "unknown"
	if object.Namespace.Known {
		scope = "stated"
	}
	return model.NewID("object", object.Cluster, scope, object.Namespace.Value, object.Name,
		strings.ToLower(object.Label()), object.Group.Value)
}
