package operators

import "time"

// workloadObject is a Deployment or a StatefulSet.
type workloadObject struct {
	meta
	Spec struct {
		Replicas *int
		Template struct {
			meta
			Spec podSpec
		}
	}
	Status struct{ Conditions []condition }
}

type workload struct {
	template
	shouldRun bool
	// wantedSince is when it was seen to be created or scaled up from zero, if it was.
	wantedSince time.Time
	available   bool
	// unavailableSince is zero unless a condition tells, and failure is why it can create no pod.
	unavailableSince time.Time
	failure          string
}

func (o workloadObject) Reduce(before *workload, seen time.Time) *workload {
	available, failure := conditionOf(o.Status.Conditions, "Available"), conditionOf(o.Status.Conditions, "ReplicaFailure")
	w := &workload{
		template:    templateOf(o.Spec.Template.Metadata.Labels, o.Spec.Template.Spec),
		shouldRun:   (o.Spec.Replicas == nil || *o.Spec.Replicas > 0) && o.Metadata.DeletionTimestamp.IsZero(),
		wantedSince: seen, available: available.Status == "True",
	}
	if before != nil && before.shouldRun {
		w.wantedSince = before.wantedSince
	}
	if available.Status == "False" {
		w.unavailableSince = available.LastTransitionTime
	}
	if failure.Status == "True" {
		w.failure = describe(failure.Reason, failure.Message)
	}
	return w
}
