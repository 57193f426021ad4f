#!/usr/bin/env bash
# Makes the guest's disk: Debian 13 with systemd, containerd, podman and Slurm, and Kubernetes from conda-forge.
# Debian 12's containerd has no CDI, and its Slurm confines no IPU. Nothing is installed on this machine.
#
#   make-disk.sh FILE
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

debian_packages=(
	base-files base-passwd bash coreutils dash findutils grep gzip iproute2 libc-bin mawk mount procps sed tar util-linux
	busybox-static
	systemd systemd-sysv libnss-systemd
	apt curl diffutils dpkg passwd sudo
	containerd containernetworking-plugins runc
	crun podman
	dbus munge slurm-client slurmctld slurmd
)
conda_packages=(etcd kubernetes-client=1.34 kubernetes-node=1.34 kubernetes-server=1.34)
conda_programs=(etcd kube-apiserver kube-controller-manager kube-scheduler kubectl kubelet)

fail() {
	echo "${0##*/}: $1" >&2
	exit 1
}

for tool in apt-get dpkg-deb micromamba mke2fs; do
	command -v $tool >/dev/null || fail "$tool is not on PATH; the disk is made on Debian, with e2fsprogs and micromamba"
done

disk=$1
mkdir -p "$(dirname "$disk")"
work=$(mktemp -d)
trap 'rm -rf "$work" "$disk.$$"' EXIT
root=$work/root

# apt gets a state of its own, in which nothing is installed, and this machine's Debian mirror.
# shellcheck disable=SC2016 # apt expands the name
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | sed -n '\|/debian/$|{p;q}')
[ -n "$mirror" ] || fail "this machine's apt sources name no Debian mirror"
mkdir -p "$work"/{lists,cache/archives}/partial "$work/no-sources"
touch "$work/status"
echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
apt=(
	apt-get -qq -o Acquire::Retries=3 -o APT::Architecture=amd64
	-o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
	-o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/no-sources"
)
chmod 755 "$work" # apt downloads as a user of its own
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "${debian_packages[@]}"

for folder in bin sbin lib lib64; do
	mkdir -p "$root/usr/$folder"
	ln -s "usr/$folder" "$root/$folder"
done
for package in "$work"/cache/archives/*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done

# The packages' own scripts do not run, so this does the part of their work that the guest needs.
cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
rmdir "$root/var/run"
ln -s /run "$root/var/run"
ln -s mawk "$root/usr/bin/awk"
for daemon in slurmctld slurmd slurmstepd; do
	ln -s $daemon-wlm "$root/usr/sbin/$daemon"
done
mkdir -p "$root"/var/lib/dpkg/{info,updates} "$root/var/log/journal"
touch "$root/var/lib/dpkg/status" "$root/etc/resolv.conf"
for file in auth account session session-noninteractive password; do
	echo "${file%%-*} required pam_permit.so" >"$root/etc/pam.d/common-$file"
done

micromamba create --yes --quiet --prefix "$work/conda" --platform linux-64 --override-channels --channel conda-forge \
	"${conda_packages[@]}"
for program in "${conda_programs[@]}"; do
	cp "$work/conda/bin/$program" "$root/usr/bin"
done

mke2fs -q -t ext4 -O ^has_journal -d "$root" "$disk.$$" 4G
mv "$disk.$$" "$disk"
