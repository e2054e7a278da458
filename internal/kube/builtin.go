package kube

import (
	"slices"
	"strings"
)

// Builtin is a type that every cluster has.
type Builtin struct {
	Group, Kind, Resource string
	ClusterScoped         bool
	// Contended marks a type that many writers race for by design.
	Contended bool
}

var builtins = []Builtin{
	{Kind: "ConfigMap", Resource: "configmaps"},
	{Kind: "Endpoints", Resource: "endpoints", Contended: true},
	{Kind: "Event", Resource: "events", Contended: true},
	{Kind: "LimitRange", Resource: "limitranges"},
	{Kind: "Namespace", Resource: "namespaces", ClusterScoped: true},
	{Kind: "Node", Resource: "nodes", ClusterScoped: true, Contended: true},
	{Kind: "PersistentVolume", Resource: "persistentvolumes", ClusterScoped: true},
	{Kind: "PersistentVolumeClaim", Resource: "persistentvolumeclaims"},
	{Kind: "Pod", Resource: "pods"},
	{Kind: "ReplicationController", Resource: "replicationcontrollers"},
	{Kind: "ResourceQuota", Resource: "resourcequotas", Contended: true},
	{Kind: "Secret", Resource: "secrets"},
	{Kind: "Service", Resource: "services"},
	{Kind: "ServiceAccount", Resource: "serviceaccounts"},
	{Group: "admissionregistration.k8s.io", Kind: "MutatingAdmissionPolicy", Resource: "mutatingadmissionpolicies", ClusterScoped: true},
	{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration", Resource: "mutatingwebhookconfigurations", ClusterScoped: true},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy", Resource: "validatingadmissionpolicies", ClusterScoped: true},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicyBinding", Resource: "validatingadmissionpolicybindings", ClusterScoped: true},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration", Resource: "validatingwebhookconfigurations", ClusterScoped: true},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Resource: "customresourcedefinitions", ClusterScoped: true},
	{Group: "apiregistration.k8s.io", Kind: "APIService", Resource: "apiservices", ClusterScoped: true},
	{Group: "apps", Kind: "ControllerRevision", Resource: "controllerrevisions"},
	{Group: "apps", Kind: "DaemonSet", Resource: "daemonsets"},
	{Group: "apps", Kind: "Deployment", Resource: "deployments"},
	{Group: "apps", Kind: "ReplicaSet", Resource: "replicasets"},
	{Group: "apps", Kind: "StatefulSet", Resource: "statefulsets"},
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler", Resource: "horizontalpodautoscalers"},
	{Group: "batch", Kind: "CronJob", Resource: "cronjobs"},
	{Group: "batch", Kind: "Job", Resource: "jobs"},
	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest", Resource: "certificatesigningrequests", ClusterScoped: true},
	{Group: "coordination.k8s.io", Kind: "Lease", Resource: "leases", Contended: true},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice", Resource: "endpointslices", Contended: true},
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "FlowSchema", Resource: "flowschemas", ClusterScoped: true},
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "PriorityLevelConfiguration", Resource: "prioritylevelconfigurations", ClusterScoped: true},
	{Group: "networking.k8s.io", Kind: "Ingress", Resource: "ingresses"},
	{Group: "networking.k8s.io", Kind: "IngressClass", Resource: "ingressclasses", ClusterScoped: true},
	{Group: "networking.k8s.io", Kind: "IPAddress", Resource: "ipaddresses", ClusterScoped: true},
	{Group: "networking.k8s.io", Kind: "NetworkPolicy", Resource: "networkpolicies"},
	{Group: "networking.k8s.io", Kind: "ServiceCIDR", Resource: "servicecidrs", ClusterScoped: true},
	{Group: "node.k8s.io", Kind: "RuntimeClass", Resource: "runtimeclasses", ClusterScoped: true},
	{Group: "policy", Kind: "PodDisruptionBudget", Resource: "poddisruptionbudgets"},
	{Group: "policy", Kind: "PodSecurityPolicy", Resource: "podsecuritypolicies", ClusterScoped: true},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Resource: "clusterroles", ClusterScoped: true},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding", Resource: "clusterrolebindings", ClusterScoped: true},
	{Group: "rbac.authorization.k8s.io", Kind: "Role", Resource: "roles"},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding", Resource: "rolebindings"},
	{Group: "resource.k8s.io", Kind: "DeviceClass", Resource: "deviceclasses", ClusterScoped: true},
	{Group: "resource.k8s.io", Kind: "ResourceSlice", Resource: "resourceslices", ClusterScoped: true},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass", Resource: "priorityclasses", ClusterScoped: true},
	{Group: "storage.k8s.io", Kind: "CSIDriver", Resource: "csidrivers", ClusterScoped: true},
	{Group: "storage.k8s.io", Kind: "CSINode", Resource: "csinodes", ClusterScoped: true},
	{Group: "storage.k8s.io", Kind: "StorageClass", Resource: "storageclasses", ClusterScoped: true},
	{Group: "storage.k8s.io", Kind: "VolumeAttachment", Resource: "volumeattachments", ClusterScoped: true},
}

var builtinsByName = func() map[string]Builtin {
	index := make(map[string]Builtin, 2*len(builtins))
	for _, builtin := range builtins {
		index[strings.ToLower(builtin.Kind)] = builtin
		index[builtin.Resource] = builtin
	}
	return index
}()

// BuiltinNamed finds a built-in type by its kind or its resource, in any case.
// A custom type may have the same name: compare the group where it is known.
func BuiltinNamed(name string) (Builtin, bool) {
	builtin, found := builtinsByName[strings.ToLower(name)]
	return builtin, found
}

// IsBuiltinGroup reports whether an API group is served by Kubernetes itself. Other groups that
// end in k8s.io, such as the Gateway API's, hold custom resources.
func IsBuiltinGroup(group string) bool {
	return !strings.Contains(group, ".") || slices.ContainsFunc(builtins, func(b Builtin) bool { return b.Group == group }) ||
		slices.Contains([]string{"authentication.k8s.io", "authorization.k8s.io", "events.k8s.io", "internal.apiserver.k8s.io", "storagemigration.k8s.io"}, group)
}
