package api

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Group is the API group of every kind.
const Group = "orchard.example.org"

const version = "v1"

// Types returns a scheme that has the kinds and the core group, and the kinds' definitions.
func Types() (*runtime.Scheme, []*apiextensions.CustomResourceDefinition) {
	s := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(s))
	metav1.AddToGroupVersion(s, schema.GroupVersion{Group: Group, Version: version})
	return s, []*apiextensions.CustomResourceDefinition{
		define[Beehive](s), define[Cellar](s), define[Greenhouse](s), define[Harvest](s), define[Heater](s), define[Irrigator](s),
		define[Pump](s), define[SoilProbe](s), define[Sprayer](s), define[Tree](s), define[WeatherStation](s),
	}
}

func define[K any](s *runtime.Scheme) *apiextensions.CustomResourceDefinition {
	kind, groupVersion := KindOf[K](), schema.GroupVersion{Group: Group, Version: version}
	s.AddKnownTypeWithName(groupVersion.WithKind(kind), &Object[K]{})
	s.AddKnownTypeWithName(groupVersion.WithKind(kind+"List"), &List[K]{})
	plural := strings.ToLower(kind) + "s"
	return &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + Group},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: Group,
			Scope: apiextensions.NamespaceScoped,
			Names: apiextensions.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensions.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Subresources: &apiextensions.CustomResourceSubresources{Status: &apiextensions.CustomResourceSubresourceStatus{}},
				Schema: &apiextensions.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
