package operators

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	maxOperators, maxGuesses = 1000, 100
	// maxPods bounds the pods of one workload whose logs are read. A DaemonSet may have thousands.
	maxPods = 10
	// maxNamed is how many names a sentence gives.
	maxNamed = 3
)

// view is what the tables hold at one time.
type view struct {
	pods      map[name]*pod
	workloads map[name]*workload
	leases    map[name]*lease
	roles     map[name]*clue
	bindings  map[name]*binding
	// rolesDenied and leasesDenied tell that some or all of them may not be read.
	rolesDenied, leasesDenied bool
}

// finder picks the operators out of a view.
type finder struct {
	namespace string
	named     []string
	unseen    *unseen.List
	// proofs outlast their clue for as long as the workload exists: a leader gives its Lease up as it stops.
	proofs map[name]clue
	// crashes and provedByLog tell what the logs show. Either may be nil.
	crashes     *Crashes
	provedByLog func(model.Workload) bool
}

// find returns the operators, surest first, and all the groups.
func (f *finder) find(v view) (found []*group, groups map[name]*group) {
	groups = groupPods(v.pods, v.workloads)
	assignLeases(groups, v.leases)
	byRole, sharers, proofs := accountClues(v.roles, v.bindings), map[name]int{}, map[name]clue{}
	for _, g := range groups {
		if !slices.ContainsFunc(g.pods, func(p *pod) bool { return p.isOperand }) {
			sharers[g.account()]++
		}
	}
	least := likely
	if v.rolesDenied && v.leasesDenied {
		least = possible
	} else if v.rolesDenied {
		least = hasOwnAccount
	}
	for key, g := range groups {
		switch {
		case slices.ContainsFunc(f.named, g.isNamed):
			g.clue = clue{proven, "it was named with --operator"}
		case f.namespace != "" && key.namespace != f.namespace:
		default:
			if g.clue = g.identify(byRole[g.account()], sharers[g.account()]); g.clue.strength < proven {
				g.clue = stronger(g.clue, f.proofs[key])
			}
		}
		if g.clue.strength == proven && len(g.leases) > 0 || f.proofs[key].strength == proven {
			proofs[key] = g.clue
		}
		if g.clue.strength >= least {
			g.sortPods()
			found = append(found, g)
		}
	}
	f.proofs = proofs
	slices.SortFunc(found, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.clue.strength, a.clue.strength), cmp.Compare(a.name.namespace, b.name.namespace), cmp.Compare(a.name.name, b.name.name))
	})
	return f.limit(found), groups
}

func (f *finder) limit(found []*group) []*group {
	most := maxOperators
	if guesses := slices.IndexFunc(found, func(g *group) bool { return g.clue.strength < proven }); guesses >= 0 {
		most = min(most, guesses+maxGuesses)
	}
	most = min(most, len(found))
	f.note("left-out", "Too many workloads may be operators, so these were left out: %s. Name those that are with --operator.", namesOf(found[most:]))
	return found[:most]
}

// noteMissing tells of the names that were asked for, and that nothing has.
func (f *finder) noteMissing(found []*group) {
	missing := slices.DeleteFunc(slices.Clone(f.named), func(named string) bool {
		return slices.ContainsFunc(found, func(g *group) bool { return g.isNamed(named) })
	})
	f.note("missing", "No workload or pod was found for --operator %s.", missing)
}

func (f *finder) note(key, layout string, names []string) {
	if key = "operators/" + key; len(names) == 0 {
		f.unseen.Clear(key)
	} else {
		f.unseen.Set(key, fmt.Sprintf(layout, format.List(names, maxNamed)))
	}
}

func namesOf(groups []*group) (names []string) {
	for _, g := range groups {
		names = append(names, g.name.String())
	}
	return names
}

// containers lists those that have a log, surest operator first.
func (f *finder) containers(found []*group) (all []logs.Container) {
	var crowded []*group
	for _, g := range found {
		if len(g.pods) > maxPods && g.clue.strength == proven && len(g.leases) == 0 {
			crowded = append(crowded, g)
		}
		for _, p := range g.pods[:min(len(g.pods), maxPods)] {
			for _, c := range p.containers {
				if c.running || c.exit != nil || c.id != "" || c.restarts > 0 {
					all = append(all, logs.Container{
						Namespace: g.name.namespace, Pod: p.name, Name: c.Name, Image: c.Image, Labels: p.labels,
						ID: c.id, Restarts: c.restarts, Running: c.running, PreviousEnded: c.previousEnded,
						Guess: g.clue.strength < proven, NamedAsOperator: g.isNamedAsOperator(),
					})
				}
			}
		}
	}
	f.note("crowded", fmt.Sprintf("The logs of only %d pods each were read of %%s.", maxPods), namesOf(crowded))
	return all
}

// namedNamespaces are those in names of the form NAMESPACE/NAME.
func namedNamespaces(named []string) (namespaces []string) {
	for _, each := range named {
		if namespace, _, qualified := strings.Cut(each, "/"); qualified && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}
