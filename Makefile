# ARGS go to the server in `make run`, TESTFLAGS to `go test`.
ARGS ?=
TESTFLAGS ?=

E2E = PATH="$$PATH:$(CURDIR)/.tools/kube/bin:/usr/sbin" go test -C e2e -count=1 -v

.DEFAULT_GOAL := help
.PHONY: help run build test e2e demo-sample dashboards lint postgres e2e-tools

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: postgres build ## Start the server with sample logs (more flags: ARGS="--listen 127.0.0.1:9000")
	exec bin/loopwatch-server --demo $(ARGS)

build: ## Build bin/loopwatch-server and bin/loopwatch-ingest
	go build -o bin/loopwatch-server ./cmd/server
	go build -o bin/loopwatch-ingest ./cmd/ingest

test: postgres ## Run the tests, on a real Postgres (more flags: TESTFLAGS=-race)
	go test $(TESTFLAGS) ./...

e2e: postgres e2e-tools ## Test the built programs with a real Kubernetes API server and operator
	$(E2E) $(TESTFLAGS) ./...

demo-sample: postgres e2e-tools ## Record the sample that --demo replays
	$(E2E) -trimpath -run TestRecordTheDemo . -record
	go test ./internal/demo

dashboards: ## Generate the Grafana dashboards in deploy/grafana
	go run -C e2e ./grafana ../deploy/grafana

lint: ## Lint all Go code, installing golangci-lint if need be
	@scripts/lint.sh

postgres: ## Install the Postgres programs if they are missing
	@scripts/install-postgres.sh

e2e-tools: ## Install the end-to-end tests' programs if they are missing
	@scripts/install-e2e-tools.sh
