package kube

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// components are the user agents and field managers of Kubernetes' own programs.
var components = []string{"kube-controller-manager", "kube-scheduler", "kube-apiserver", "cloud-controller-manager", "kubelet", "k3s"}

// IsComponent reports whether a writer is a part of Kubernetes. Those write often and race
// with each other in any rollout, and only ever react to what someone else has written.
func IsComponent(w model.Writer) bool {
	return slices.Contains(components, w.Agent) || strings.HasPrefix(w.User, "system:kube-") || strings.HasPrefix(w.User, "system:node:")
}

// IsControllerManager reports whether a pod or a log file is named as kube-controller-manager's.
func IsControllerManager(name string) bool { return strings.HasPrefix(name, "kube-controller-manager") }

// IsRoutineError reports whether Kubernetes' own controllers log an error in healthy work: while
// their cache lags in a rollout, or while a namespace is deleted. They log no success after it.
func IsRoutineError(object model.Type, text string) bool {
	if strings.Contains(text, "informer cache is out of date") {
		return true
	}
	// An operator that keeps creating in such a namespace may be what holds up its deletion.
	_, builtin := BuiltinOf(object)
	return builtin && strings.Contains(text, "unable to create new content in namespace")
}
