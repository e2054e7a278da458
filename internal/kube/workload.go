package kube

import "regexp"

// Generated is a pattern for one character of the suffixes that Kubernetes makes up.
const Generated = `[bcdfghjklmnpqrstvwxz24-9]`

var podSuffix = regexp.MustCompile(`-(?:` +
	`(?:` + Generated + `{6,10}|[0-9a-f]{8,10})-[a-z0-9]{5}` + // Deployment, CronJob
	`|` + Generated + `{5,15}` + // DaemonSet, Job, or a Deployment whose long name was cut
	`|[0-9]+` + // StatefulSet
	`)$`)

// WorkloadOf goes by the pod's name alone, because that is all that some routes tell.
func WorkloadOf(pod string) string {
	if suffix := podSuffix.FindStringIndex(pod); suffix != nil && suffix[0] > 0 {
		return pod[:suffix[0]]
	}
	return pod
}
