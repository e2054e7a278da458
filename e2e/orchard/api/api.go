// Package api holds the test operator's kinds. They share one shape, so that they
// need no generated code.
package api

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type (
	// Beehive is the kind whose passes all fail.
	Beehive struct{}
	// Cellar is the kind whose deletion never ends.
	Cellar struct{}
	// Greenhouse is the kind that two operators fight over.
	Greenhouse struct{}
	// Harvest is the kind whose status goes stale.
	Harvest struct{}
	// Heater is the kind whose operator crashes.
	Heater struct{}
	// Irrigator is the kind that loops.
	Irrigator struct{}
	// Pump is the kind that two operators fight over with patches.
	Pump struct{}
	// SoilProbe is the kind that loops and logs nothing.
	SoilProbe struct{}
	// Sprayer is the kind on which the controller may panic.
	Sprayer struct{}
	// Tree is the kind that is healthy.
	Tree struct{}
	// WeatherStation is the kind that stalls.
	WeatherStation struct{}
)

// CellarFinalizer is the finalizer that nothing removes.
const CellarFinalizer = Group + "/empty-the-bins"

// KindOf names a kind.
func KindOf[K any]() string { return reflect.TypeFor[K]().Name() }

// Spec has the fields of every kind.
type Spec struct {
	Celsius    int    `json:"celsius,omitempty"`
	Pressure   int    `json:"pressure,omitempty"`
	Burners    int    `json:"burners,omitempty"`
	Variety    string `json:"variety,omitempty"`
	SecretName string `json:"secretName,omitempty"`
}

// Status has the fields of every kind.
type Status struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	LastChecked        string             `json:"lastChecked,omitempty"`
	Samples            int                `json:"samples,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

// Object is an object of kind K.
type Object[K any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// DeepCopy returns a copy that shares nothing with o.
func (o *Object[K]) DeepCopy() *Object[K] {
	out := *o
	o.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(o.Status.Conditions)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (o *Object[K]) DeepCopyObject() runtime.Object { return o.DeepCopy() }

// List is a list of objects of kind K.
type List[K any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Object[K] `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (l *List[K]) DeepCopyObject() runtime.Object {
	out := &List[K]{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}
