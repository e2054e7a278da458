image: {repository: registry.example/loopwatch, tag: v1.2.3}
database: {secret: {name: db-app}}
auth:
  ingestTokens: {secret: {name: access}}
  basic: {secret: {name: access}}
