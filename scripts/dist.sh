#!/bin/sh
# Builds an archive for each platform, their checksums, and the plugin for krew.
# `make dist` sets the variables.
set -eu
cd "$(dirname "$0")/.."
: "${VERSION:?}" "${PLATFORMS:?}" "${DIST:?}" "${RELEASE_URL:?}"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$DIST"

# Only tracked files, so that nobody's logs or .env get into a release.
git ls-files LICENSE README.md deploy docs ':!*.go' >"$stage/files"
tar -cf "$stage/files.tar" -T "$stage/files"

sum=$(command -v sha256sum) || sum='shasum -a 256'

# krew wants a semantic version, which a checkout with no tag does not have.
case $VERSION in
v[0-9]*.*.*) semver=$VERSION ;;
[0-9]*.*.*) semver=v$VERSION ;;
*) semver=v0.0.0-g$VERSION ;;
esac
manifest=$DIST/loopwatch.yaml
sed "s|^  version: .*|  version: $semver|; /^#/d" deploy/krew/loopwatch.yaml >"$manifest"

for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	name=loopwatch_${VERSION}_${os}_$arch
	GOOS=$os GOARCH=$arch make -s install BINDIR="$stage/$name" DESTDIR=
	tar -xf "$stage/files.tar" -C "$stage/$name"
	tar -czf "$DIST/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$stage" "$name"
	echo "$DIST/$name.tar.gz"

	# krew refuses an archive that holds a symbolic link, so the plugin has its own.
	plugin=kubectl-$name.tar.gz
	tar -czhf "$DIST/$plugin" --owner=0 --group=0 --numeric-owner -C "$stage/$name" kubectl-loopwatch LICENSE
	cat >>"$manifest" <<-END
		    - selector:
		        matchLabels: {os: $os, arch: $arch}
		      uri: $RELEASE_URL/$plugin
		      sha256: "$($sum <"$DIST/$plugin" | cut -d ' ' -f 1)"
		      bin: kubectl-loopwatch
	END
	echo "$DIST/$plugin"
done
echo "$manifest"

cd "$DIST"
$sum "loopwatch_${VERSION}_"*.tar.gz >"loopwatch_${VERSION}_checksums.txt"
