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
