image: {repository: registry.example/loopwatch, tag: v1.2.3}
server: {enabled: false}
watch:
  enabled: true
  cluster: test-west
  serverURL: https://loopwatch.example
  namespace: default
  resources: [{group: apps, resource: deployments}]
  token: {secret: {name: access}}
