# The audit events that loopwatch uses. Give this file to kube-apiserver with
# --audit-policy-file, or put its rules after those of the policy that you have.
# The first rule that matches a request decides. See docs/evidence.md.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  # Written all the time, and contended by design.
  - level: None
    resources:
      - group: coordination.k8s.io
        resources: [leases]
      - group: events.k8s.io
      - group: ""
        resources: [events, nodes/status, pods/status]
      - group: authentication.k8s.io
      - group: authorization.k8s.io

  # Before any rule that keeps objects, so that these are never logged.
  - level: Metadata
    verbs: [create, update, patch]
    resources:
      - group: ""
        resources: [secrets, configmaps, serviceaccounts/token]
  - level: Request
    verbs: [delete, deletecollection]
    resources:
      - group: ""
        resources: [secrets, configmaps]

  # Name your operators' groups here to have their status read. The log then holds these
  # objects whole, with their spec. From Kubernetes 1.36, group: "*" matches every group.
  - level: RequestResponse
    verbs: [update, patch]
    resources:
      - group: example.com
        resources: ["*/status"]

  # Name them here too. Only the response says which objects a deletecollection removed.
  - level: RequestResponse
    verbs: [deletecollection]
    resources:
      - group: example.com

  # The body of a delete holds only its options, and is the one place that shows a dry run.
  - level: Request
    verbs: [delete, deletecollection]

  # Who wrote what, and with what result. Reads match no rule, so they are not logged.
  - level: Metadata
    verbs: [create, update, patch]
