image: {repository: registry.example/loopwatch, tag: v1.2.3}
server: {enabled: false}
collector:
  enabled: true
  serverURL: https://loopwatch.example
  namespace: default
  apiGroups: [pottery.test]
  logs: true
  operators: [default/glazer]
  extraArgs: [--since=1h]
  token: {secret: {name: access}}
