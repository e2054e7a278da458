package operators

import (
	"slices"
	"strings"
	"time"
)

// builtinGroups are Kubernetes' own API groups that have a dot. Others under k8s.io, such as the
// Gateway API's, are custom.
var builtinGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io", "authorization.k8s.io",
	"certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io",
	"internal.apiserver.k8s.io", "metrics.k8s.io", "networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io",
	"scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

func isCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !slices.Contains(builtinGroups, group)
}

// roleObject is a Role or a ClusterRole.
type roleObject struct {
	meta
	Rules []struct{ APIGroups, Resources, Verbs []string }
}

// Reduce keeps only the roles that may write custom resources. A wildcard proves nothing, since
// backup tools and dashboards have one too.
func (o roleObject) Reduce(*clue, time.Time) *clue {
	var found *clue
	for _, rule := range o.Rules {
		if !slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb == "update" || verb == "patch" || verb == "*" }) {
			continue
		}
		if slices.Contains(rule.APIGroups, "*") {
			found = &clue{strength: likely}
		}
		at := slices.IndexFunc(rule.APIGroups, isCustomGroup)
		if at < 0 {
			continue
		}
		for _, resource := range rule.Resources {
			if kind, isStatus := strings.CutSuffix(resource, "/status"); isStatus {
				return &clue{proven, "it may write the status of " + kind + "." + rule.APIGroups[at]}
			}
		}
		found = &clue{strength: likely}
	}
	return found
}

// bindingObject is a RoleBinding or a ClusterRoleBinding.
type bindingObject struct {
	meta
	RoleRef  struct{ Kind, Name string }
	Subjects []struct{ Kind, Namespace, Name string }
}

type binding struct {
	// role has no namespace for a ClusterRole.
	role     name
	accounts []name
}

func (o bindingObject) Reduce(*binding, time.Time) *binding {
	b := &binding{role: name{name: o.RoleRef.Name}}
	if o.RoleRef.Kind == "Role" {
		b.role.namespace = o.Metadata.Namespace
	}
	for _, subject := range o.Subjects {
		if user, isAccount := strings.CutPrefix(subject.Name, "system:serviceaccount:"); isAccount && subject.Kind == "User" {
			subject.Namespace, subject.Name, _ = strings.Cut(user, ":")
		} else if subject.Kind != "ServiceAccount" {
			continue
		}
		if subject.Namespace == "" {
			subject.Namespace = o.Metadata.Namespace
		}
		b.accounts = append(b.accounts, name{subject.Namespace, subject.Name})
	}
	if len(b.accounts) == 0 {
		return nil
	}
	return b
}

// accountClues gives what each service account's roles tell.
func accountClues(roles map[name]*clue, bindings map[name]*binding) map[name]clue {
	clues := map[name]clue{}
	for _, b := range bindings {
		if role := roles[b.role]; role != nil {
			for _, account := range b.accounts {
				clues[account] = stronger(clues[account], *role)
			}
		}
	}
	return clues
}
