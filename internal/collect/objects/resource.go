package objects

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
)

var secretName = regexp.MustCompile(`(?i)^\s*(v1/)?secrets?(\.v1)?(\.|\.core)?(/.*)?\s*$`)

// refuseSecrets rejects the usual names for Secrets before any request is made. resolve rejects the
// names that only the API server knows.
func refuseSecrets(names []string) error {
	if slices.ContainsFunc(names, secretName.MatchString) {
		return apiserver.ErrSecrets
	}
	return nil
}

// resource is one version of a resource, with its group and version filled in.
type resource metav1.APIResource

func (r resource) String() string {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}.String()
}

// query asks for the objects in a namespace, if the resource has any, or else for all.
func (r resource) query(namespace string) apiserver.Query {
	q := apiserver.Query{Resource: schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Name}}
	if r.Namespaced {
		q.Namespace = namespace
	}
	return q
}

func (r resource) watchable() bool {
	return slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch")
}

// resolve gives each resource once, however many names lead to it.
func (c *catalog) resolve(names []string) (resolved []resource, err error) {
	for _, name := range names {
		found := c.lookUp(strings.ToLower(strings.TrimSpace(name)))
		if len(found) == 0 {
			return nil, c.unknown(name)
		}
		for _, r := range found {
			switch {
			case r.Group == "" && r.Name == "secrets":
				return nil, apiserver.ErrSecrets
			case !r.watchable():
				return nil, fmt.Errorf("the API server offers no watch on %s", r)
			case !slices.ContainsFunc(resolved, func(known resource) bool { return known.String() == r.String() }):
				resolved = append(resolved, r)
			}
		}
	}
	return resolved, nil
}

func (c *catalog) unknown(name string) error {
	if len(c.unavailable) > 0 {
		return fmt.Errorf("the API server has no resource %q, unless it is in %s, which did not answer", name, strings.Join(c.unavailable, " or "))
	}
	return fmt.Errorf(`the API server has no resource %q: "kubectl api-resources" lists them`, name)
}

// lookUp reads NAME[.VERSION][.GROUP], or a category such as "all". As with kubectl, a full
// name wins over a short one, and the start of a group's name will do.
func (c *catalog) lookUp(text string) (found []resource) {
	name, scope, scoped := strings.Cut(text, ".")
	if name == "" {
		return nil
	}
	full := func(r resource) bool {
		return name == r.Name || name == r.SingularName || name == strings.ToLower(r.Kind)
	}
	short := func(r resource) bool { return slices.Contains(r.ShortNames, name) }
	exactly := func(r resource) bool { return !scoped || scope == r.Group || scope == r.Version+"."+r.Group }
	roughly := func(r resource) bool { return scope != "" && strings.HasPrefix(r.Group, scope) }
	for _, within := range []func(resource) bool{exactly, roughly} {
		for _, named := range []func(resource) bool{full, short} {
			if at := slices.IndexFunc(c.resources, func(r resource) bool { return within(r) && named(r) }); at >= 0 {
				return c.resources[at : at+1]
			}
		}
	}
	for _, r := range c.resources {
		if slices.Contains(r.Categories, text) && r.watchable() {
			found = append(found, r)
		}
	}
	return found
}
