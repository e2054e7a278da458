# shellcheck shell=sh
# Functions that install programs. Source this from the root of the checkout.

has() { command -v "$1" >/dev/null 2>&1; }

die() {
	printf '%s\n' "$@" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" -ne 0 ]; then
		has sudo || {
			echo "Installing needs root, and sudo is missing." >&2
			return 1
		}
		set -- sudo "$@"
	fi
	echo "+ $*" >&2
	"$@"
}

# apt_install PACKAGE...
apt_install() {
	# One broken third-party source fails the update, but need not fail the install.
	as_root apt-get update -q || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

# conda_install DIR PACKAGE... puts programs from conda-forge in DIR/bin, beside those that are there.
conda_install() {
	prefix=$1
	shift
	verb=create
	[ ! -d "$prefix/conda-meta" ] || verb=install
	echo "Installing $* in $prefix." >&2
	micromamba "$verb" -q -y -p "$prefix" -c conda-forge "$@" >&2
}
