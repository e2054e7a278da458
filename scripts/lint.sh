#!/bin/sh
# Lints every module, tests included, with a golangci-lint v2 from PATH or else
# a pinned one that is installed under .tools/.
set -eu
cd "$(dirname "$0")/.."
. scripts/packages.sh

version=2.12.2
root=$PWD

linter=golangci-lint
# conda-forge's build does not know its version, but only v2 has the fmt command.
if ! "$linter" fmt --help >/dev/null 2>&1; then
	tools=$root/.tools/golangci-lint-$version
	linter=$tools/bin/golangci-lint
	if [ ! -x "$linter" ] && has micromamba; then
		conda_install "$tools" "golangci-lint=$version" || true # Compiling it takes minutes, but works too.
	fi
	if [ ! -x "$linter" ]; then
		echo "Compiling golangci-lint $version in $tools." >&2
		GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
	fi
fi

status=0
for module in . e2e; do
	echo "Linting $module" >&2
	(cd "$module" && "$linter" run --allow-parallel-runners --config "$root/.golangci.yml" ./...) || status=1
done
exit "$status"
