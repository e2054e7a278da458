package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const parallelDiscovery = 8

// catalog is what an API server serves.
type catalog struct {
	// resources are in the server's order of preference.
	resources []resource
	// unavailable are the group versions that did not answer, as when an extension is down.
	unavailable []string
}

// discover lists the resources that the API server serves. It avoids client-go's discovery package,
// which would link in every built-in type.
func discover(ctx context.Context, client rest.Interface) (*catalog, error) {
	var groups metav1.APIGroupList
	if err := get(ctx, client, "/apis", &groups); err != nil {
		return nil, err
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range groups.Groups {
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
			if gv.Group == "" {
				return get(ctx, client, "/api/v1", &lists[i])
			}
			ctx, cancel := context.WithTimeout(ctx, startTimeout/3)
			defer cancel()
			failures[i] = get(ctx, client, "/apis/"+gv.String(), &lists[i])
			return nil
		})
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	served := &catalog{}
	for i, gv := range versions {
		if failures[i] != nil {
			served.unavailable = append(served.unavailable, gv.String())
		}
		for _, r := range lists[i].APIResources {
			if r.Group, r.Version = gv.Group, gv.Version; !strings.Contains(r.Name, "/") {
				served.resources = append(served.resources, resource(r))
			}
		}
	}
	return served, nil
}

func get[T any](ctx context.Context, client rest.Interface, path string, into *T) error {
	body, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx).Raw()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("its answer for %s is not Kubernetes': %w", path, err)
	}
	return nil
}
