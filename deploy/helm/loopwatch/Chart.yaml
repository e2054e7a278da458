apiVersion: v2
name: loopwatch
description: Finds conflicts and reconcile loops in Kubernetes operators' logs
type: application
version: 0.1.0
# The preStop sleep needs 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [operators, controller-runtime, logs, monitoring]
annotations:
  artifacthub.io/license: Apache-2.0
