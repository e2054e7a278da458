#!/bin/sh
# Builds an archive for each platform, and their checksums. `make dist` sets the variables.
set -eu
cd "$(dirname "$0")/.."
: "${VERSION:?}" "${PLATFORMS:?}" "${DIST:?}"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$DIST"

# Only tracked files, so that nobody's logs or .env get into a release.
git ls-files LICENSE README.md deploy docs ':!*.go' >"$stage/files"
tar -cf "$stage/files.tar" -T "$stage/files"

for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	name=loopwatch_${VERSION}_${os}_$arch
	GOOS=$os GOARCH=$arch make -s install BINDIR="$stage/$name" DESTDIR=
	tar -xf "$stage/files.tar" -C "$stage/$name"
	tar -czf "$DIST/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$stage" "$name"
	echo "$DIST/$name.tar.gz"
done

sum=$(command -v sha256sum) || sum='shasum -a 256'
cd "$DIST"
$sum "loopwatch_${VERSION}_"*.tar.gz >"loopwatch_${VERSION}_checksums.txt"
