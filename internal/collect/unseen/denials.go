package unseen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	maxNamed = 5
	// maxGroups is higher, because the groups are what goes into a role.
	maxGroups = 25
)

// losses tells what goes unseen without a resource, gravest first. The last row is for any other.
var losses = []struct {
	resources []string
	text      string
}{
	{[]string{"pods/log"}, "operators' logs go unread"},
	{[]string{"pods"}, "operators and their logs can be missed"},
	{[]string{"leases.coordination.k8s.io"}, "an operator that is down can be missed"},
	{[]string{"customresourcedefinitions.apiextensions.k8s.io"}, "custom resources can be missed"},
	{[]string{"events", "events.events.k8s.io"}, "Warning Events go unread"},
	{[]string{
		"roles.rbac.authorization.k8s.io", "rolebindings.rbac.authorization.k8s.io",
		"clusterroles.rbac.authorization.k8s.io", "clusterrolebindings.rbac.authorization.k8s.io",
	}, "an operator with no Lease can be missed"},
	{nil, "faults in them can be missed"},
}

func lossOf(resource string) int {
	for i, loss := range losses {
		if slices.Contains(loss.resources, resource) {
			return i
		}
	}
	return len(losses) - 1
}

// denial is all that one sentence says, but for the resources.
type denial struct {
	loss         int
	verbs, where string
	// readIn names the namespaces that could be read all the same.
	readIn string
}

// describeDenials gives one sentence for all the resources that were refused alike.
func describeDenials(denied map[request]bool) (sentences []string) {
	requests := map[string][]request{}
	for r := range denied {
		requests[r.resource] = append(requests[r.resource], r)
	}
	alike := map[denial][]string{}
	for resource, made := range requests {
		d := denialOf(made, denied)
		alike[d] = append(alike[d], resource)
	}
	for _, d := range slices.SortedFunc(maps.Keys(alike), func(a, b denial) int {
		return cmp.Or(cmp.Compare(a.loss, b.loss), cmp.Compare(a.where, b.where), cmp.Compare(a.verbs, b.verbs), cmp.Compare(a.readIn, b.readIn))
	}) {
		sentences = append(sentences, d.describe(alike[d]))
	}
	return sentences
}

// denialOf sums up the requests for one resource.
func denialOf(made []request, denied map[request]bool) denial {
	var verbs, refused, allowed []string
	for _, r := range made {
		if denied[r] {
			verbs, refused = append(verbs, r.verb), append(refused, r.namespace)
		} else {
			allowed = append(allowed, r.namespace)
		}
	}
	d := denial{loss: lossOf(made[0].resource), verbs: strings.Join(distinct(verbs), " or "), where: "across the cluster"}
	if !slices.Contains(refused, "") {
		d.where = inNamespaces(refused)
	} else if allowed = slices.DeleteFunc(allowed, func(n string) bool { return slices.Contains(refused, n) }); len(allowed) > 0 {
		d.readIn = inNamespaces(allowed)
	}
	return d
}

func (d denial) describe(resources []string) string {
	loss, needed := losses[d.loss].text, "list and watch"
	if d.verbs == "get" {
		needed = "get"
	}
	if d.readIn != "" {
		loss += " except " + d.readIn
	}
	what, permission := format.List(distinct(resources), maxNamed), "them"
	if len(resources) == 1 {
		permission = what
	} else if len(resources) > maxNamed {
		what, permission = format.Plural(len(resources), "resource"), "them, in "+apiGroups(resources)
	}
	return fmt.Sprintf("May not %s %s %s, so %s. Ask for %s on %s.", d.verbs, what, d.where, loss, needed, permission)
}

func inNamespaces(names []string) string {
	if names = distinct(names); len(names) == 1 {
		return "in namespace " + names[0]
	}
	return "in namespaces " + format.List(names, maxNamed)
}

func apiGroups(resources []string) string {
	var groups []string
	for _, resource := range resources {
		_, group, _ := strings.Cut(resource, ".")
		groups = append(groups, cmp.Or(group, "core"))
	}
	if groups = distinct(groups); len(groups) == 1 {
		return "the API group " + groups[0]
	}
	return "the API groups " + format.List(groups, maxGroups)
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
