package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Namesake is an object known in some namespace, which lines that give only its name may join.
type Namesake struct {
	Namespace string
	Type      model.Type
	Operator  string
}

// fromCluster stands for the operator of a namesake that no log told of. No workload has this name.
const fromCluster = "/"

// Namesakes are the known objects of one name. Two namespaces of a type are enough to
// tell that a line with none is ambiguous, so no more are kept.
type Namesakes []Namesake

// Learn adds the objects that cast tells of in a namespace.
func (n *Namesakes) Learn(namespace string, cast Cast) {
	for _, signature := range cast {
		namesake := Namesake{namespace, signature.Type, signature.Operator}
		if signature.Action.FromCluster() {
			namesake.Operator = fromCluster
		}
		if signature.Joined || slices.Contains(*n, namesake) {
			continue
		}
		alike := 0
		for _, known := range *n {
			if known.Type == namesake.Type && known.Operator == namesake.Operator {
				alike++
			}
		}
		if alike < 2 {
			*n = append(*n, namesake)
		}
	}
}

// Homes gives the namespace that each signature with none has joined.
type Homes map[model.ID]string

// Homes joins each object of a cast with no namespace to the one known object of its
// type and name. Where there are several, or none, it stays apart.
func (n Namesakes) Homes(loose Cast) Homes {
	if len(n) == 0 {
		return nil
	}
	roles, homes := Resolve(loose, nil), Homes{}
	for i, signature := range loose {
		t := roles.types[roles.roles[i].object]
		namespaces := n.namespaces(func(known Namesake) bool { return sameType(known.Type, t) })
		if _, builtin := kube.BuiltinOf(t); len(namespaces) == 0 && !builtin {
			// One side has no type: the operator is all that ties them.
			namespaces = n.namespaces(func(known Namesake) bool {
				return known.Operator == signature.Operator && (!known.Type.Named() || !t.Named())
			})
		}
		if len(namespaces) == 1 {
			homes[signature.ID()] = namespaces[0]
		}
	}
	return homes
}

func (n Namesakes) namespaces(fits func(Namesake) bool) []string {
	var found []string
	for _, known := range n {
		if fits(known) && !slices.Contains(found, known.Namespace) {
			found = append(found, known.Namespace)
		}
	}
	return found
}

// Join returns, by namespace, copies of the observations that have a home there.
func (h Homes) Join(observations []model.Observation) map[string][]model.Observation {
	if len(h) == 0 {
		return nil
	}
	byHome, signatures := map[string][]model.Observation{}, map[model.ID]*model.LineSignature{}
	for _, observation := range observations {
		id := observation.Signature.ID()
		if home, found := h[id]; found {
			if signatures[id] == nil {
				signatures[id] = Joined(observation.Signature)
			}
			observation.Signature = signatures[id]
			byHome[home] = append(byHome[home], observation)
		}
	}
	return byHome
}

// Joined returns the signature that a line with no namespace has under the key that it joined.
func Joined(loose *model.LineSignature) *model.LineSignature {
	joined := *loose
	joined.Joined = true
	return model.NewLineSignature(joined)
}
