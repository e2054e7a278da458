#!/bin/sh
# Installs the Postgres server programs with the system's package manager,
# unless loopwatch can already find them.
set -eu
cd "$(dirname "$0")/.."
. scripts/packages.sh

fail() { die "$1" "Install the Postgres server, version 13 or later, put its initdb on PATH, and try again."; }

install_package() {
	if has apt-get; then
		apt_install postgresql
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

has go || die "Go is missing: see https://go.dev/doc/install"

found=$(go run ./scripts/findpostgres)
[ -z "$found" ] || exit 0

echo "Postgres is missing. Installing it with the system's package manager." >&2
install_package || fail "The package manager could not install Postgres."

found=$(go run ./scripts/findpostgres)
[ -n "$found" ] || fail "The package manager brought no usable Postgres; its default version may be too old."
echo "Postgres is installed in $found." >&2
