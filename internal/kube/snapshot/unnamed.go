package snapshot

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// builtinMarks are condition types and reasons that show which built-in kind a status is of. Without
// them, a Pod that is not ready would be judged as a custom resource is.
var builtinMarks = []struct {
	apiVersion, kind string
	marks            []string
}{
	{"v1", "Pod", []string{"ContainersReady", "ContainersNotReady", "PodScheduled", "PodCompleted"}},
	{"v1", "Node", []string{"MemoryPressure", "DiskPressure", "KubeletReady", "KubeletNotReady", "NodeStatusUnknown"}},
	{"apps/v1", "Deployment", []string{"MinimumReplicasAvailable", "MinimumReplicasUnavailable", "NewReplicaSetAvailable", "ReplicaSetUpdated"}},
	{"batch/v1", "Job", []string{"BackoffLimitExceeded", "CompletionsReached"}},
	{"autoscaling/v2", "HorizontalPodAutoscaler", []string{"AbleToScale", "ScalingLimited"}},
}

// ReduceUnnamed reads an object that lacks its kind or its name, and reports whether its status has
// conditions.
func ReduceUnnamed(object []byte) (Record, bool) {
	var m manifest
	if decodeLeniently(object, &m) != nil {
		return Record{}, false
	}
	r := m.record()
	conditions := r.Snapshot.Conditions
	if !slices.ContainsFunc(conditions, func(c model.Condition) bool { return c.Status != "Unknown" || c.Changed != 0 }) {
		return Record{}, false
	}
	for _, builtin := range builtinMarks {
		if m.Kind == "" && slices.ContainsFunc(conditions, func(c model.Condition) bool {
			return slices.Contains(builtin.marks, c.Type) || slices.Contains(builtin.marks, c.Reason)
		}) {
			r.Type = typeOf(builtin.apiVersion, builtin.kind)
		}
	}
	if kube.IsContended(r.Type) {
		r.Snapshot = model.Snapshot{}
	}
	if m.Metadata.Namespace == "" {
		r.Key.Namespace = model.Part{} // It may have been cut out.
	}
	if r.Key.Name == "" {
		r.Key.Name = nameByContent(r)
	}
	return r, true
}

// nameByContent names a record after its content, since nothing tells whether two such objects are one.
// The brackets keep the name apart from those of real objects.
func nameByContent(r Record) string {
	return "(unnamed-" + model.NewID(string(r.Line())).String()[:6] + ")"
}
