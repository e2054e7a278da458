#!/bin/sh
# Lints every module, tests included, with a golangci-lint v2 from PATH or else
# a pinned one that is installed under .tools/.
set -eu
cd "$(dirname "$0")/.."

version=v2.12.2
root=$PWD

linter=golangci-lint
if ! "$linter" version 2>/dev/null | grep -Eq 'version v?2\.'; then
	tools=$root/.tools/golangci-lint-$version
	linter=$tools/golangci-lint
	if [ ! -x "$linter" ]; then
		echo "Installing golangci-lint $version in $tools." >&2
		GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
	fi
fi

status=0
for module in . e2e; do
	echo "Linting $module" >&2
	(cd "$module" && "$linter" run --allow-parallel-runners --config "$root/.golangci.yml" ./...) || status=1
done
exit "$status"
