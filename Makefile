# ARGS go to the server in `make run`, TESTFLAGS to `go test`.
ARGS ?=
TESTFLAGS ?=

.DEFAULT_GOAL := help
.PHONY: help run build test e2e lint postgres

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: postgres build ## Start the server with sample logs (more flags: ARGS="--listen 127.0.0.1:9000")
	exec bin/loopwatch-server --demo $(ARGS)

build: ## Build bin/loopwatch-server and bin/loopwatch-ingest
	go build -o bin/loopwatch-server ./cmd/server
	go build -o bin/loopwatch-ingest ./cmd/ingest

test: postgres ## Run the tests, on a real Postgres (more flags: TESTFLAGS=-race)
	go test $(TESTFLAGS) ./...

e2e: postgres ## Test the built programs with a real Fluent Bit, where it is on PATH
	go test -C e2e -count=1 -v $(TESTFLAGS) ./...

lint: ## Lint all Go code, installing golangci-lint if need be
	@scripts/lint.sh

postgres: ## Install the Postgres programs if they are missing
	@scripts/install-postgres.sh
