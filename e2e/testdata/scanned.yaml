# What the scan's tests find in the cluster, beside the pods and the custom resources.
{apiVersion: v1, kind: Namespace, metadata: {name: valley}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kiln-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: frost-system}}
---
{apiVersion: v1, kind: Secret, metadata: {name: hilltop-login, namespace: valley}, stringData: {password: not-for-the-scan}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.pottery.example.org}
spec:
  group: pottery.example.org
  scope: Namespaced
  names: {kind: Kiln, plural: kilns}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: studio}}
---
# Only this role shows that the kiln operator is one: it has no Lease and no telling label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kiln-operator}
rules:
  - {apiGroups: [pottery.example.org], resources: [kilns], verbs: [get, list, watch]}
  - {apiGroups: [pottery.example.org], resources: [kilns/status], verbs: [update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kiln-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kiln-operator}
subjects: [{kind: ServiceAccount, namespace: kiln-system, name: kiln-operator}]
---
# Left over by an operator that was uninstalled.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: 4f1c9a2e.hail.example.org, namespace: frost-system}
spec:
  holderIdentity: hail-net-6b7d8c9f54-q2w4z_0c6f3a52-7d1e-4b8a-9c35-2e8f1a6d4b70
  leaseDurationSeconds: 15
  renewTime: "2024-03-01T10:00:00.000000Z"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "registry.example.com/shop:v1"}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: valley}
rules:
  - {apiGroups: ["", apps, orchard.example.org], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: valley}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: valley-readers}]
