#!/bin/sh
# Installs the Postgres server programs with the system's package manager,
# unless loopwatch can already find them.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
	echo "$1" >&2
	echo "Install the Postgres server, version 13 or later, put its initdb on PATH, and try again." >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" -ne 0 ]; then
		has sudo || fail "Installing needs root, and sudo is missing."
		set -- sudo "$@"
	fi
	echo "+ $*" >&2
	"$@"
}

install_package() {
	if has apt-get; then
		# One broken third-party source fails the update, but need not fail the install.
		as_root apt-get update -q || true
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends postgresql
	elif has dnf; then
		as_root dnf install -y postgresql-server
	elif has yum; then
		as_root yum install -y postgresql-server
	elif has apk; then
		as_root apk add postgresql
	elif has pacman; then
		as_root pacman -S --needed --noconfirm postgresql
	elif has zypper; then
		as_root zypper --non-interactive install postgresql-server
	elif has brew; then
		brew install postgresql@17
	else
		fail "Found none of apt-get, dnf, yum, apk, pacman, zypper and brew."
	fi
}

has go || {
	echo "Go is missing: see https://go.dev/doc/install" >&2
	exit 1
}

found=$(go run ./scripts/findpostgres)
[ -z "$found" ] || exit 0

echo "Postgres is missing. Installing it with the system's package manager." >&2
install_package || fail "The package manager could not install Postgres."

found=$(go run ./scripts/findpostgres)
[ -n "$found" ] || fail "The package manager brought no usable Postgres; its default version may be too old."
echo "Postgres is installed in $found." >&2
