image: {repository: registry.example/loopwatch, tag: v1.2.3}
database: {secret: {name: db-app}}
auth: {allowUnauthenticated: true}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
watch: {enabled: true, cluster: test-east, resources: [{group: "", resource: pods}]}
