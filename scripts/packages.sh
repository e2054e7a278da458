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

# apt_install_idle PACKAGE... installs servers without starting them, now or at boot.
apt_install_idle() (
	# Debian asks this program before it starts a service. One that is there is the owner's choice.
	policy=/usr/sbin/policy-rc.d
	if [ ! -e "$policy" ]; then
		trap 'as_root rm -f "$policy"' EXIT
		trap 'exit 1' HUP INT TERM
		printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null || exit
		as_root chmod 755 "$policy" || exit
	fi
	apt_install "$@" || exit
	for package; do
		if [ -e "/etc/init.d/$package" ]; then
			as_root update-rc.d "$package" disable || exit
		elif [ -e "/lib/systemd/system/$package.service" ] && has systemctl; then
			as_root systemctl disable "$package" || exit
		fi
	done
)

# conda_install DIR PACKAGE... puts programs from conda-forge in DIR/bin, beside those that are there.
conda_install() {
	prefix=$1
	shift
	verb=create
	[ ! -d "$prefix/conda-meta" ] || verb=install
	echo "Installing $* in $prefix." >&2
	micromamba "$verb" -q -y -p "$prefix" -c conda-forge "$@" >&2
}
