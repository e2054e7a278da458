#!/bin/sh
# Installs those of the end-to-end tests' programs that are not on PATH.
set -eu
cd "$(dirname "$0")/.."
. scripts/packages.sh

tools=$PWD/.tools/kube
PATH=$PATH:$tools/bin:/usr/sbin

# One line for each program: where it comes from (conda or debian), its name, and its package.
programs() {
	conda kube-apiserver kubernetes-server=1.34
	conda kube-controller-manager kubernetes-server=1.34
	conda kube-scheduler kubernetes-server=1.34
	conda etcd etcd
	conda kubectl kubernetes-client=1.34
	conda helm kubernetes-helm
	debian chromium chromium
	debian pgbouncer pgbouncer
	debian prometheus prometheus
	debian promtool prometheus
	debian amtool prometheus-alertmanager
	has alertmanager || debian prometheus-alertmanager prometheus-alertmanager
}

missing='' from_conda='' from_debian=''
conda() { has "$1" || missing="$missing $1" from_conda="$from_conda $2"; }
debian() { has "$1" || missing="$missing $1" from_debian="$from_debian $2"; }

programs
[ -n "$missing" ] || exit 0
needed="The end-to-end tests need these programs on PATH:$missing."

if [ -n "$from_conda" ]; then
	has micromamba || die "$needed" "Install them, or install micromamba and this will take them from conda-forge."
	# shellcheck disable=SC2086 # A list of words.
	conda_install "$tools" $from_conda || die "$needed" "micromamba could not install:$from_conda."
fi
if [ -n "$from_debian" ]; then
	has apt-get || die "$needed" "Install them with your package manager. Debian's packages are:$from_debian."
	# shellcheck disable=SC2086 # A list of words.
	apt_install_idle $from_debian || die "$needed" "apt-get could not install:$from_debian."
fi

missing=''
programs
[ -z "$missing" ] || die "The packages did not bring:$missing."
