package rules

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// One fault may trip the rules on many objects: a fight over a StatefulSet keeps its owner in
// a loop, and each pass rewrites the owner's other children. Only the object at the centre is
// reported. Audit events name no owners, so without a watch the others are told by time, place and writers.

// mayOwn reports whether one object can own another, by their namespaces.
func mayOwn(owner, child model.Object) bool {
	return owner.Namespace.Value == "" || owner.Namespace == child.Namespace
}

func (c *candidate) liesWithin(first, last model.Time) bool {
	return c.First <= last && first <= c.Last && c.First >= first.Add(-effectSlack) && c.Last <= last.Add(effectSlack)
}

// fightRank is higher for the object that a fight is better reported on. Only a higher rank hides
// a lower one, so two objects never hide each other.
func fightRank(fight *model.Fight) int {
	switch {
	case fight == nil:
		return 0
	case !fight.Rejected:
		return 1
	}
	return 2
}

// isEffectOfFight reports whether a fight over another object accounts for a candidate with some writers.
func (o *Object) isEffectOfFight(c *candidate, writers []model.Writer, lookup ClusterLookup) bool {
	own := 0
	if o.Facts != nil && o.Facts.Fight != nil && o.Facts.Fight.Last >= c.First {
		own = fightRank(o.Facts.Fight)
	}
	takesPart := func(side model.Writer) bool {
		return !c.Guessed && c.relationTo(side) == sameWriter ||
			slices.ContainsFunc(writers, func(w model.Writer) bool { return w.User == side.User && w.Agent == side.Agent })
	}
	return slices.ContainsFunc(o.neighbours(lookup), func(other model.ObjectSummary) bool {
		fight := other.ClusterFacts.Fight
		if fightRank(fight) <= own || !c.liesWithin(fight.First, fight.Last) {
			return false
		}
		first, second := takesPart(fight.Writers[0]), takesPart(fight.Writers[1])
		// The same two writers may have another fight, over something else. A mere loop of theirs is this one's effect.
		return first && second && own == 0 || (first || second) && (isNamedAfter(other.Name, o.identity.Name) || isNamedAfter(o.identity.Name, other.Name)) ||
			o.followsFightOver(other, c, lookup)
	})
}

// isEffectOfLoop reports whether a loop that shows only in writes is an owner's loop rewriting its child.
func (o *Object) isEffectOfLoop(c *candidate, writers []model.Writer, lookup ClusterLookup) bool {
	if !c.Guessed || len(writers) != 1 {
		return false
	}
	_, builtin := kube.BuiltinOf(o.identity.Type)
	return slices.ContainsFunc(o.neighbours(lookup), func(owner model.ObjectSummary) bool {
		loop := owner.ClusterFacts.Loop
		if loop == nil || !mayOwn(owner.Object, o.identity) || !c.liesWithin(loop.First, loop.Last) {
			return false
		}
		_, builtinOwner := kube.BuiltinOf(owner.Type)
		sameOperator := sharePrefix(loop.Operator, writers[0].Workload().Name) || sharePrefix(loop.Operator, writers[0].Agent)
		named := isNamedAfter(o.identity.Name, owner.Name) && (sameOperator || loop.Operator == "")
		// Two objects of one custom type that loop are two cases of one bug, not owner and child.
		if builtin && !builtinOwner {
			return named || sameOperator && c.First.Sub(loop.First).Abs() <= runPause
		}
		return loop.Logged && named && !kube.SameType(owner.Type, o.identity.Type)
	})
}

// isNamedAfter reports whether a name is another, with or without words added before or after it.
func isNamedAfter(name, owner string) bool {
	return strings.Contains("-"+name+"-", "-"+owner+"-")
}

// neighbours are the other busy objects that could be this one's owner, child or sibling.
func (o *Object) neighbours(lookup ClusterLookup) (near []model.ObjectSummary) {
	for _, other := range lookup.Rewritten() {
		related := mayOwn(other.Object, o.identity) || mayOwn(o.identity, other.Object) ||
			isOwner(o.identity, other.ClusterFacts.Owner) || o.Facts != nil && isOwner(other.Object, o.Facts.Owner)
		// An ignored object is not reported, so it cannot stand for this one.
		if related && other.ID != o.ID() && !o.config.ignoresObject(other) {
			near = append(near, other)
		}
	}
	return near
}
