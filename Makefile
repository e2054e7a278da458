# ARGS go to the program in `make run` and `make bench`, TESTFLAGS to `go test`.
ARGS ?=
TESTFLAGS ?=

# For `make install` and `make dist`.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PREFIX ?= $(HOME)/.local
BINDIR ?= $(PREFIX)/bin
DIST ?= dist
RELEASE_URL ?= https://github.com/loopwatch/loopwatch/releases/download/$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
CGO_ENABLED ?= 0
BUILDFLAGS ?= -trimpath
RELEASE = CGO_ENABLED=$(CGO_ENABLED) go build $(BUILDFLAGS) \
	-ldflags "-s -w -X github.com/loopwatch/loopwatch/internal/buildinfo.version=$(VERSION)"

# kubectl finds a plugin, and its completion, by these names.
link-plugin = ln -sf loopwatch-ingest "$(1)/kubectl-loopwatch" && ln -sf loopwatch-ingest "$(1)/kubectl_complete-loopwatch"

E2E = PATH="$$PATH:$(CURDIR)/.tools/kube/bin:/usr/sbin" go test -C e2e -count=1 -timeout 30m -v

.DEFAULT_GOAL := help
.PHONY: help run build install dist test e2e bench bench-stages demo-sample upgrade-dump dashboards lint postgres e2e-tools

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: postgres build ## Start the server with sample logs (more flags: ARGS="--listen 127.0.0.1:9000")
	exec bin/loopwatch-server --demo $(ARGS)

build: ## Build both programs and the kubectl plugin in bin/
	go build -o bin/loopwatch-server ./cmd/server
	go build -o bin/loopwatch-ingest ./cmd/ingest
	$(call link-plugin,bin)

install: ## Install both programs and the kubectl plugin in ~/.local/bin (elsewhere: PREFIX=/usr/local)
	$(RELEASE) -o "$(DESTDIR)$(BINDIR)/loopwatch-server" ./cmd/server
	$(RELEASE) -o "$(DESTDIR)$(BINDIR)/loopwatch-ingest" ./cmd/ingest
	$(call link-plugin,$(DESTDIR)$(BINDIR))

dist: ## Build archives for Linux and macOS, and a krew manifest, in dist/ (fewer: PLATFORMS=linux/arm64)
	@VERSION="$(VERSION)" PLATFORMS="$(PLATFORMS)" DIST="$(DIST)" RELEASE_URL="$(RELEASE_URL)" scripts/dist.sh

test: postgres ## Run the tests, on a real Postgres (more flags: TESTFLAGS=-race)
	go test $(TESTFLAGS) ./...

e2e: postgres e2e-tools ## Test the built programs with a real Kubernetes API server and operator
	$(E2E) $(TESTFLAGS) ./...

bench: postgres build ## Time loopwatch and the peers on PATH (more flags: ARGS=-help)
	go build -C e2e -o ../bin/bench ./bench
	bin/bench $(ARGS)

bench-stages: postgres ## Run each stage's Go benchmarks, with allocations
	go test -p 1 -run '^$$' -bench '^Benchmark(ReadRequest|Record|Analyse|WriteBatch|ReadBatch|Append|AppendAndEvaluate)$$' -benchmem $(TESTFLAGS) \
		$(addprefix ./internal/,intake parse detect history/wire worker)

demo-sample: postgres e2e-tools ## Record the sample that --demo replays
	$(E2E) -trimpath -run TestRecordTheDemo . -record
	go test ./internal/server/demo

upgrade-dump: postgres ## Write a new release's database dump for the upgrade test (DUMP=v1.2.3)
	$(if $(DUMP),,$(error name the release, as in DUMP=v1.2.3))
	go test -count=1 ./internal/compat -run TestWriteADump -release $(DUMP)

dashboards: ## Generate the Grafana dashboards in deploy/grafana
	go run -C e2e ./grafana ../deploy/grafana

lint: ## Lint all Go code, installing golangci-lint if need be
	@scripts/lint.sh

postgres: ## Install the Postgres programs if they are missing
	@scripts/install-postgres.sh

e2e-tools: ## Install the end-to-end tests' programs if they are missing
	@scripts/install-e2e-tools.sh
