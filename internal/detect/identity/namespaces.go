package identity

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// NamespaceCandidate is an object with a known namespace. A line that gives its name and
// no namespace may be about it.
type NamespaceCandidate struct {
	Namespace string
	Type      model.Type
	Operator  string
}

// noOperator stands in for the operator of an object that is known only from audit events or
// snapshots. No workload can have this name.
const noOperator = "/"

// maxCandidates bounds the known objects of one name.
const maxCandidates = 1024

// NamespaceCandidates are the known objects of one name.
type NamespaceCandidates []NamespaceCandidate

// Learn adds the objects that a key in a namespace has signatures for. It keeps two
// namespaces for each type and operator, which is enough to tell that a line is ambiguous.
func (n *NamespaceCandidates) Learn(namespace string, signatures SignatureSet, reached *limit.Set) {
	for _, signature := range signatures {
		candidate := NamespaceCandidate{namespace, signature.Type, signature.Operator}
		if signature.Action.FromCluster() {
			candidate.Operator = noOperator
		}
		if signature.Joined || signature.Type.IsOperator() || slices.Contains(*n, candidate) {
			continue
		}
		alike := 0
		for _, known := range *n {
			if known.Type == candidate.Type && known.Operator == candidate.Operator {
				alike++
			}
		}
		switch {
		case alike >= 2:
		case len(*n) >= maxCandidates:
			reached.Add(limit.Namespaces)
		default:
			*n = append(*n, candidate)
		}
	}
}

// ResolvedNamespaces maps the id of a signature that states no namespace to the one that its lines join.
type ResolvedNamespaces map[model.ID]string

// Resolve joins each signature of the key with no namespace to the one known object of
// its type and name. Where there are several, or none, its lines stay apart.
func (n NamespaceCandidates) Resolve(signatures SignatureSet) ResolvedNamespaces {
	// A full list may lack the very object that would make a line ambiguous.
	if len(n) == 0 || len(n) >= maxCandidates {
		return nil
	}
	resolution, resolved := Resolve(signatures, nil), ResolvedNamespaces{}
	for i, signature := range signatures {
		t := resolution.Types[resolution.Targets[i].Object]
		namespaces := n.namespaces(func(known NamespaceCandidate) bool { return kube.SameType(known.Type, t) })
		if _, builtin := kube.BuiltinOf(t); len(namespaces) == 0 && !builtin {
			// Where either side has no type, only the operator ties them together.
			namespaces = n.namespaces(func(known NamespaceCandidate) bool {
				return known.Operator == signature.Operator && (!known.Type.Named() || !t.Named())
			})
		}
		if len(namespaces) == 1 && !t.IsOperator() {
			resolved[signature.ID()] = namespaces[0]
		}
	}
	return resolved
}

func (n NamespaceCandidates) namespaces(fits func(NamespaceCandidate) bool) []string {
	var found []string
	for _, known := range n {
		if fits(known) && !slices.Contains(found, known.Namespace) {
			found = append(found, known.Namespace)
		}
	}
	return found
}

// Join returns copies of the observations whose namespace is resolved, by that namespace.
func (r ResolvedNamespaces) Join(observations []model.Observation) map[string][]model.Observation {
	if len(r) == 0 {
		return nil
	}
	byNamespace, joined := map[string][]model.Observation{}, map[model.ID]*model.LineSignature{}
	for _, observation := range observations {
		id := observation.Signature.ID()
		if namespace, found := r[id]; found {
			if joined[id] == nil {
				joined[id] = Joined(observation.Signature)
			}
			observation.Signature = joined[id]
			byNamespace[namespace] = append(byNamespace[namespace], observation)
		}
	}
	return byNamespace
}

// Joined returns the signature that a line with no namespace has under the key that it joined.
func Joined(signature *model.LineSignature) *model.LineSignature {
	joined := *signature
	joined.Joined = true
	return model.NewLineSignature(joined)
}
