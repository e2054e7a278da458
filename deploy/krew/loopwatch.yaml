# `make dist` sets the version and appends the platforms, in dist/loopwatch.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: loopwatch
spec:
  version: v0.0.0
  homepage: https://github.com/loopwatch/loopwatch
  shortDescription: Find operators that loop, fight, fail or are down
  description: |
    Reads the operators' logs, objects, Events and Leases for 90 seconds, and
    reports which object is in trouble, whether it matters, why, and what to do.
    It only reads, and never asks for Secrets.
  platforms:
