// Package snapshot reduces a Kubernetes object to the few facts that the rules need.
// Nothing else of it is kept, and of a Secret nothing but its name.
package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Record is what is kept of one object.
type Record struct {
	Type     model.Type     `json:"type"`
	Key      model.Key      `json:"key"`
	Deleted  bool           `json:"deleted,omitempty"`
	Snapshot model.Snapshot `json:"snapshot"`
	// Event is set, in place of the snapshot, if the record is of an Event about the object.
	Event *model.Event `json:"event,omitempty"`
	// Taken is when a saved snapshot was taken, if its sender says so.
	Taken model.Time `json:"taken,omitempty"`
}

// ErrNotAnObject is the error for a document that lacks a kind or a name.
var ErrNotAnObject = errors.New("not a Kubernetes object: it has no kind or no name")

// manifest is the part of any object that is read.
type manifest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name              string                     `json:"name"`
		Namespace         string                     `json:"namespace"`
		Generation        number                     `json:"generation"`
		DeletionTimestamp string                     `json:"deletionTimestamp"`
		CreationTimestamp string                     `json:"creationTimestamp"`
		Finalizers        []string                   `json:"finalizers"`
		Annotations       map[string]json.RawMessage `json:"annotations"`
		Labels            map[string]json.RawMessage `json:"labels"`
		OwnerReferences   []struct {
			APIVersion, Kind, Name string
			Controller             bool
		} `json:"ownerReferences"`
		ManagedFields []struct {
			Manager     string `json:"manager"`
			Subresource string `json:"subresource"`
			Time        string `json:"time"`
			Fields      struct {
				Spec *struct{} `json:"f:spec"`
			} `json:"fieldsV1"`
		} `json:"managedFields"`
	} `json:"metadata"`
	Spec   json.RawMessage `json:"spec"`
	Status json.RawMessage `json:"status"`
}

// Reduce reads one object in JSON.
func Reduce(object []byte) (Record, error) {
	return new(manifest).reduce(object)
}

func (m *manifest) reduce(object []byte) (Record, error) {
	if err := decodeLeniently(object, m); err != nil {
		return Record{}, fmt.Errorf("read an object: %w", err)
	}
	if m.Kind == "" || m.Metadata.Name == "" {
		return Record{}, ErrNotAnObject
	}
	return m.record(), nil
}

func (m *manifest) record() Record {
	r := Record{Type: typeOf(m.APIVersion, m.Kind), Key: model.Key{Namespace: model.Stated(m.Metadata.Namespace), Name: m.Metadata.Name}}
	if strings.ContainsFunc(m.Metadata.Namespace, func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }) {
		r.Key.Namespace = model.Part{} // A placeholder such as <redacted> must not lose the object.
	}
	if !kube.IsSecret(r.Type) {
		r.Snapshot = model.Snapshot{
			Generation: int64(m.Metadata.Generation), Deleting: m.Metadata.DeletionTimestamp != "",
			DeletionTime: timeOf(m.Metadata.DeletionTimestamp), Finalizers: m.Metadata.Finalizers,
		}
		for _, entry := range m.Metadata.ManagedFields {
			r.Snapshot.Managers = append(r.Snapshot.Managers, model.Manager{
				Name: entry.Manager, Status: entry.Subresource == "status", Time: timeOf(entry.Time), Spec: entry.Fields.Spec != nil,
			})
		}
		readStatus(m.Status, &r.Snapshot)
		r.Snapshot.Paused = m.isPaused() || slices.ContainsFunc(r.Snapshot.Conditions, condition.SaysPaused)
		if r.Snapshot.StatusGeneration() < 0 {
			r.Snapshot.Created = timeOf(m.Metadata.CreationTimestamp)
		}
		if len(r.Snapshot.Conditions) > 0 {
			r.Snapshot.SecretRefs, r.Snapshot.RequestedBy = secretRefs(m.Spec), m.requester()
			r.Snapshot.Asleep = m.isAsleep() || slices.ContainsFunc(r.Snapshot.Conditions, condition.SaysAsleep)
		}
	}
	r.sanitise()
	return r
}

// decodeLeniently skips the fields that have another type than usual, as a CRD's may.
func decodeLeniently[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		return nil
	}
	return err
}

func typeOf(apiVersion, kind string) model.Type {
	t := model.Type{Kind: model.OrNull(kind)}
	if group, _, grouped := strings.Cut(apiVersion, "/"); grouped {
		t.Group = model.Stated(group)
	} else if apiVersion != "" {
		t.Group = model.Stated("")
	}
	return t
}
