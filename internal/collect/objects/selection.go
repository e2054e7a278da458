package objects

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/kube"
)

const (
	events = "events"
	crds   = "customresourcedefinitions.apiextensions.k8s.io"
)

// builtins are the built-in resources that a scan watches: those that operators write and fight
// over. The ones that are rewritten by design, such as Pods, Leases and Endpoints, are left out.
var builtins = []string{
	events, crds, "configmaps", "namespaces", "persistentvolumeclaims", "serviceaccounts", "services",
	"daemonsets.apps", "deployments.apps", "statefulsets.apps", "cronjobs.batch",
	"horizontalpodautoscalers.autoscaling", "poddisruptionbudgets.policy",
	"ingresses.networking.k8s.io", "networkpolicies.networking.k8s.io",
	"clusterrolebindings.rbac.authorization.k8s.io", "clusterroles.rbac.authorization.k8s.io",
	"rolebindings.rbac.authorization.k8s.io", "roles.rbac.authorization.k8s.io",
	"mutatingwebhookconfigurations.admissionregistration.k8s.io", "validatingwebhookconfigurations.admissionregistration.k8s.io",
}

// scanned picks the resources to watch, each in its preferred version, by their names.
func (c *catalog) scanned(namespace string, extensions map[string]bool) map[string]resource {
	picked := map[string]resource{}
	for _, r := range c.resources {
		name := r.String()
		wanted := slices.Contains(builtins, name) || !kube.IsBuiltinGroup(r.Group) && !extensions[r.Group+"/"+r.Version]
		if _, known := picked[name]; wanted && !known && r.watchable() && (r.Namespaced || namespace == "") {
			picked[name] = r
		}
	}
	return picked
}

// unanswered returns the group versions that may hold custom resources, and did not say which.
func (c *catalog) unanswered(extensions map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(c.unavailable), func(gv string) bool { return !c.unknownOrigin || extensions[gv] })
}

func (c *catalog) isUnavailable(group string) bool {
	return slices.ContainsFunc(c.unavailable, func(gv string) bool { return strings.HasPrefix(gv, group+"/") })
}

// findExtensions returns the group versions that other API servers serve, which mostly mirror
// what is stored elsewhere. Discovery does not tell them from CRDs.
func findExtensions(ctx context.Context, client *apiserver.Client) (map[string]bool, error) {
	extensions := map[string]bool{}
	services := apiserver.Query{Resource: schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}}
	return extensions, client.List(ctx, services, func(object []byte) error {
		var service struct {
			Spec struct {
				Group, Version string
				Service        *struct{}
			}
		}
		err := json.Unmarshal(object, &service)
		if service.Spec.Service != nil {
			extensions[service.Spec.Group+"/"+service.Spec.Version] = true
		}
		return err
	})
}
