// Package model holds the types that every stage shares: objects, the observations
// made about them, and the incidents and problems derived from those.
package model

import (
	"encoding/json"
	"strings"
)

// Part is a piece of an object's identity for which the empty string is a value:
// the core API group, or the namespace of a cluster-scoped object.
// The zero Part is not known, and is null in JSON.
type Part struct {
	Value string `cbor:"Value"`
	Known bool   `cbor:"Known"`
}

// Stated returns a known Part.
func Stated(value string) Part { return Part{Value: value, Known: true} }

// MarshalJSON implements [json.Marshaler].
func (p Part) MarshalJSON() ([]byte, error) {
	if !p.Known {
		return []byte("null"), nil
	}
	return json.Marshal(p.Value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Part) UnmarshalJSON(data []byte) error {
	*p = Part{Known: string(data) != "null"}
	return json.Unmarshal(data, &p.Value)
}

// OrNull is a string that is null in JSON when it is empty.
type OrNull string

// MarshalJSON implements [json.Marshaler].
func (s OrNull) MarshalJSON() ([]byte, error) {
	return Part{Value: string(s), Known: s != ""}.MarshalJSON()
}

// Type is as much of an object's API type as has been stated.
type Type struct {
	Group    Part   `json:"group" cbor:"group"`
	Kind     OrNull `json:"kind" cbor:"kind"`
	Resource OrNull `json:"resource" cbor:"resource"`
}

// Named reports whether the kind or the resource is known.
func (t Type) Named() bool { return t.Kind != "" || t.Resource != "" }

// Label is the best name for the type: its kind, else its resource, else nothing.
func (t Type) Label() string {
	if t.Kind != "" {
		return string(t.Kind)
	}
	return string(t.Resource)
}

// Key is what evidence is filed under within a cluster. The type is no part of it,
// because lines about one object state different parts of the type, or none.
type Key struct {
	Namespace Part   `json:"namespace" cbor:"namespace"`
	Name      string `json:"name" cbor:"name"`
}

// Path is "namespace/name", or the name alone without a namespace.
func (k Key) Path() string {
	if k.Namespace.Value == "" {
		return k.Name
	}
	return k.Namespace.Value + "/" + k.Name
}

// Object identifies a Kubernetes object as far as the evidence does.
type Object struct {
	Cluster string `json:"cluster" cbor:"cluster"`
	Type
	Key
}

// String gives the object as an engineer would say it: "Widget shop/cart".
func (o Object) String() string {
	if o.IsOperator() {
		return o.Path()
	}
	return strings.TrimSpace(o.Label() + " " + o.Path())
}

// Counts are totals over all the evidence that is kept.
type Counts struct {
	Reconciles int64 `json:"reconciles" cbor:"reconciles"`
	Conflicts  int64 `json:"conflicts" cbor:"conflicts"`
	Failures   int64 `json:"failures" cbor:"failures"`
	// Writes are those that an audit log showed to have gone through.
	Writes int64 `json:"writes" cbor:"writes"`
}

// Plus returns the sum of both counts.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Reconciles + other.Reconciles, c.Conflicts + other.Conflicts, c.Failures + other.Failures, c.Writes + other.Writes}
}

// ObjectSummary is an object with its totals: one item of the objects API.
type ObjectSummary struct {
	ID ID `json:"id"`
	Object
	Counts
	// Operator and Controller name whoever was busiest with the object.
	Operator   OrNull `json:"operator"`
	Controller OrNull `json:"controller"`
	FirstSeen  Time   `json:"first_seen"`
	LastSeen   Time   `json:"last_seen"`
	// ClusterFacts is nil where no audit event or snapshot told of the object.
	ClusterFacts *ClusterFacts `json:"trace"`
	// LastFailure is nil unless its last pass failed. The verdict tells of it.
	LastFailure *LastFailure `json:"-"`
}
