package kube

import "strings"

// Wait is what a finalizer is known to wait for.
type Wait uint8

const (
	// WaitsForOperator is the default: a controller must clean up and then remove the finalizer.
	WaitsForOperator Wait = iota
	// WaitsForCloud is like WaitsForOperator, for a clean-up that is known to be slow.
	WaitsForCloud
	// WaitsForDependents lasts until other objects are gone. If one is stuck, the fault is its own.
	WaitsForDependents
	// WaitsWhileInUse rightly lasts for as long as anything uses the object.
	WaitsWhileInUse
)

// FinalizerWait tells what a finalizer waits for, by Kubernetes' own names and conventions.
func FinalizerWait(name string) Wait {
	switch name {
	case "foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io":
		return WaitsForDependents
	case "service.kubernetes.io/load-balancer-cleanup":
		return WaitsForCloud
	case "gateway-exists-finalizer.gateway.networking.k8s.io", "networking.k8s.io/service-cidr-finalizer":
		return WaitsWhileInUse
	}
	domain, _, _ := strings.Cut(name, "/")
	if strings.HasSuffix(domain, "kubernetes.io") && strings.HasSuffix(name, "-protection") || strings.Contains(name, "in-use") {
		return WaitsWhileInUse
	}
	return WaitsForOperator
}
