version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Older releases of Grafana cannot read the newer dashboard format.
      - path: grafana/
        text: "SA1019: .*dashboardv2"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/loopwatch/loopwatch

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
