package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A watch shows whose child an object is, so its effects need not be guessed from names.

const (
	// maxGenerations bounds the chain of owners that is followed.
	maxGenerations = 3
	// maxFanOut is how many passes or writes one change to a related object may cause.
	maxFanOut = 10
)

// isOwner reports whether an object is the one that a reference names.
func isOwner(object model.Object, ref *model.Owner) bool {
	return ref != nil && object.Name == ref.Name && kube.SameType(object.Type, ref.Type) &&
		(object.Namespace.Value == "" || object.Namespace.Value == ref.Namespace)
}

// findOwner returns what is known of an owner, which may be only its name.
func findOwner(ref *model.Owner, cluster string, lookup ClusterLookup) model.ObjectSummary {
	for _, namespace := range []string{ref.Namespace, ""} {
		for _, known := range lookup.Named(model.Key{Namespace: model.Stated(namespace), Name: ref.Name}) {
			if isOwner(known.Object, ref) {
				return known
			}
		}
	}
	return model.ObjectSummary{Object: model.Object{Cluster: cluster, Type: ref.Type, Key: model.Key{Namespace: model.Stated(ref.Namespace), Name: ref.Name}}}
}

// descendsFrom reports whether an object is among the owners of the one that has these facts.
func descendsFrom(facts *model.ClusterFacts, ancestor model.Object, lookup ClusterLookup) bool {
	for range maxGenerations {
		if facts == nil || facts.Owner == nil {
			return false
		}
		if isOwner(ancestor, facts.Owner) {
			return true
		}
		facts = findOwner(facts.Owner, ancestor.Cluster, lookup).ClusterFacts
	}
	return false
}

// watchedWriter is the field manager that a watch saw rewrite the object, if there is only one.
func (c *candidate) watchedWriter() string {
	if c.Churn == nil || c.Flip != nil || len(c.Churn.Managers) != 1 {
		return ""
	}
	return c.Churn.Managers[0]
}

// couldFollow reports whether changes came often enough to have caused the candidate. A slow
// fight must not hide a fast loop.
func (c *candidate) couldFollow(changes int64, first, last model.Time) bool {
	return maxFanOut*float64(changes)/max(1, last.Sub(first).Seconds()) >= float64(c.Count)/max(1, c.Last.Sub(c.First).Seconds())
}

// followsFightOver reports whether a loop is the effect of a fight over the object's owner, child or sibling.
func (o *Object) followsFightOver(other model.ObjectSummary, loop *candidate, lookup ClusterLookup) bool {
	fight := other.ClusterFacts.Fight
	if loop.Type != TypeHotLoop || !loop.couldFollow(fight.Changes, fight.First, fight.Last) {
		return false
	}
	writer := loop.watchedWriter()
	takesPart := writer != "" && (writer == fight.Writers[0].Agent || writer == fight.Writers[1].Agent)
	if loop.Guessed && !takesPart {
		return false
	}
	siblings := o.Facts != nil && o.Facts.Owner != nil && other.ClusterFacts.Owner != nil && *o.Facts.Owner == *other.ClusterFacts.Owner
	return siblings && takesPart || descendsFrom(other.ClusterFacts, o.identity, lookup) || descendsFrom(o.Facts, other.Object, lookup)
}

// followsOwnersLoop reports whether a loop that only a watch shows is an owner's loop rewriting its child.
func (o *Object) followsOwnersLoop(c *candidate, lookup ClusterLookup) bool {
	writer := c.watchedWriter()
	if !c.Guessed || writer == "" || o.Facts == nil || o.Facts.Owner == nil {
		return false
	}
	return slices.ContainsFunc(lookup.Rewritten(), func(owner model.ObjectSummary) bool {
		loop := owner.ClusterFacts.Loop
		return loop != nil && c.liesWithin(loop.First, loop.Last) && c.couldFollow(loop.Changes, loop.First, loop.Last) &&
			writesFor(owner.ClusterFacts, writer, o.identity.Type) && !o.config.ignoresObject(owner) &&
			// Two objects that own each other must not hide each other.
			descendsFrom(o.Facts, owner.Object, lookup) && !descendsFrom(owner.ClusterFacts, o.identity, lookup)
	})
}

// writesFor reports whether the field manager that rewrites a child is its looping owner's operator.
// A log does not name its field manager, but a built-in child has no operator of its own.
func writesFor(owner *model.ClusterFacts, manager string, child model.Type) bool {
	_, builtin := kube.BuiltinOf(child)
	return manager == owner.StatusManager || sharePrefix(owner.Loop.Operator, manager) || owner.StatusManager == "" && owner.Loop.Logged && builtin
}

// watchedChild finds the child that a watch saw the loop's operator rewrite most, or nil.
func watchedChild(r report) (busiest *model.ObjectSummary) {
	for _, other := range r.lookup.Rewritten() {
		loop := other.ClusterFacts.Loop
		if loop == nil || loop.Writer == "" || loop.Logged || other.ID == r.ObjectID || loop.First > r.candidate.Last || loop.Last < r.candidate.First ||
			r.object.Facts.Loop == nil || !writesFor(r.object.Facts, loop.Writer, other.Type) || !descendsFrom(other.ClusterFacts, r.Object, r.lookup) {
			continue
		}
		if busiest == nil || loop.Changes > busiest.ClusterFacts.Loop.Changes || loop.Changes == busiest.ClusterFacts.Loop.Changes && other.ID < busiest.ID {
			busiest = &other
		}
	}
	return busiest
}

// wakingChild is the watched child whose rewrites keep pace with the passes, with those as its burst.
func wakingChild(r report) *model.ObjectSummary {
	child := watchedChild(r)
	if child == nil {
		return nil
	}
	loop := child.ClusterFacts.Loop
	if !keepsPace(r.candidate, loop.Changes, loop.First, loop.Last) || !leavesNoTimeToWait(loop.Changes, loop.First, loop.Last) {
		return nil
	}
	child.ClusterFacts = &model.ClusterFacts{Burst: &model.Burst{Writer: model.Writer{User: loop.Writer}, Writes: loop.Changes, First: loop.First, Last: loop.Last}}
	return child
}

// observeChild names the child that a loop rewrites, which has no incident of its own.
func (r report) observeChild() {
	if child := watchedChild(r); child != nil {
		loop := child.ClusterFacts.Loop
		r.Related = &child.Object
		r.Observe("A watch saw %s keep changing %s of its child %s.", loop.Writer, loop.Field, child.Object)
	}
}

// observeOwner names the object's owner, which is where a user would change what is wanted.
func (r report) observeOwner() {
	if r.object.Facts == nil || r.object.Facts.Owner == nil {
		return
	}
	ref := r.object.Facts.Owner
	owner := findOwner(ref, r.Object.Cluster, r.lookup).Object
	if r.Related == nil {
		r.Related = &owner
	}
	if ref.ByEvent {
		r.Infer("An Event of " + owner.String() + " tells of writing it, so that is most likely its owner.")
	} else {
		r.Observe("Its owner is %s.", owner)
	}
}
