package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
)

const (
	parallelDiscovery = 8
	// acceptAggregated asks for every group's resources in one answer, which servers give since 1.30.
	acceptAggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"
)

// catalog is what an API server serves.
type catalog struct {
	// resources are in the server's order of preference.
	resources []resource
	// unavailable are the group versions that did not answer, as when an extension is down.
	unavailable []string
	// unknownOrigin is set if those may hold custom resources. Aggregated discovery fails only for extensions.
	unknownOrigin bool
}

// groupList is the answer for /apis: Items if discovery is aggregated, or else Groups.
type groupList struct {
	Groups []metav1.APIGroup
	Items  []struct {
		Metadata struct{ Name string }
		Versions []struct {
			Version, Freshness string
			Resources          []struct {
				Resource, SingularResource, Scope string
				ResponseKind                      struct{ Kind string }
				Verbs, ShortNames, Categories     []string
			}
		}
	}
}

// discover lists the resources that the API server serves. It avoids client-go's discovery package,
// which would link in every built-in type.
func discover(ctx context.Context, client *apiserver.Client) (*catalog, error) {
	var core metav1.APIResourceList
	var groups groupList
	err := client.Get(ctx, "/apis", acceptAggregated, &groups)
	if err == nil {
		err = client.Get(ctx, "/api/v1", "", &core)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read from the API server at %s: %w", client.Host(), err)
	}
	served := &catalog{}
	served.add(schema.GroupVersion{Version: "v1"}, core)
	served.addAggregated(groups)
	served.askEach(ctx, client, groups.Groups)
	return served, nil
}

func (c *catalog) add(gv schema.GroupVersion, list metav1.APIResourceList) {
	for _, r := range list.APIResources {
		if r.Group, r.Version = gv.Group, gv.Version; !strings.Contains(r.Name, "/") {
			c.resources = append(c.resources, resource(r))
		}
	}
}

func (c *catalog) addAggregated(groups groupList) {
	for _, group := range groups.Items {
		for _, v := range group.Versions {
			if v.Freshness == "Stale" {
				c.unavailable = append(c.unavailable, group.Metadata.Name+"/"+v.Version)
				continue
			}
			for _, r := range v.Resources {
				c.resources = append(c.resources, resource{
					Group: group.Metadata.Name, Version: v.Version, Name: r.Resource, SingularName: r.SingularResource, Kind: r.ResponseKind.Kind,
					Namespaced: r.Scope == "Namespaced", Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
				})
			}
		}
	}
}

// askEach takes a request for each version of each group, as older servers need.
func (c *catalog) askEach(ctx context.Context, client *apiserver.Client, groups []metav1.APIGroup) {
	var versions []schema.GroupVersion
	for _, group := range groups {
		for _, v := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			if gv := (schema.GroupVersion{Group: group.Name, Version: v.Version}); v.Version != "" && !slices.Contains(versions, gv) {
				versions = append(versions, gv)
			}
		}
	}
	lists, failures := make([]metav1.APIResourceList, len(versions)), make([]error, len(versions))
	var requests errgroup.Group
	requests.SetLimit(parallelDiscovery)
	for i, gv := range versions {
		requests.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, startTimeout/3)
			defer cancel()
			failures[i] = client.Get(ctx, "/apis/"+gv.String(), "", &lists[i])
			return nil
		})
	}
	_ = requests.Wait() // The failures are kept one by one.
	for i, gv := range versions {
		if failures[i] != nil {
			c.unavailable, c.unknownOrigin = append(c.unavailable, gv.String()), true
		}
		c.add(gv, lists[i])
	}
}
