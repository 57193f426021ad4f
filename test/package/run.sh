#!/usr/bin/env bash
# Checks what make dist built, and make install from a clone. Run it with make test-package, as root on Debian.
#
#   run.sh FOLDER-OF-THE-LAST-RELEASE
set -euo pipefail
checkout=$PWD
last_release=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
passed=0

# expect PATTERN COMMAND...
expect() {
	local output
	if ! output=$("${@:2}" 2>&1) || ! grep -Eq -- "$1" <<<"$output"; then
		printf 'FAIL: %s\nwanted %s in:\n%s\n' "${*:2}" "$1" "$output"
		exit 1
	fi
	passed=$((passed + 1))
}

expect 'arm64.tar.gz: OK' sh -c "cd '$checkout/dist' && sha256sum -c SHA256SUMS"
mkdir arm64
tar -xzf "$checkout"/dist/gctools_*_linux_arm64.tar.gz -C arm64 --strip-components=1
expect 'GOARCH=arm64' go version -m arm64/bin/gc-exporter
expect '^/etc/gctools/config.yaml$' rpm -qcp "$checkout"/dist/gctools-*.x86_64.rpm
expect '^/usr/lib/systemd/system/gc-exporter.service$' rpm -qlp "$checkout"/dist/gctools-*.aarch64.rpm

# The .deb goes into a root that holds nothing else, not even a C library.
root=$scratch/root
mkdir -p "$root"/{var/lib/dpkg,tmp}
touch "$root/var/lib/dpkg/status"
dpkg=(dpkg --root="$root" --log="$scratch/dpkg.log" --force-script-chrootless)
deb=$(echo "$checkout"/dist/gctools_*_"$(dpkg --print-architecture)".deb)
inside=(env -i /usr/sbin/chroot "$root")
expect 'Setting up gctools' "${dpkg[@]}" -i "$deb"
expect "^2775 $(awk -F: '$1 == "gctools" { print $3 }' "$root/etc/group")$" stat -c '%a %g' "$root/var/lib/gctools"
expect '^gc-exporter:' cat "$root/etc/passwd"
expect '^gc-info [0-9]' "${inside[@]}" /usr/bin/gc-info --version
expect '^0$' "${inside[@]}" /usr/bin/gc-info --ipu-count
expect 'python3 .* nlp .*MHz .* C .* W' "${inside[@]}" /usr/bin/gc-monitor --sim demo
expect '^ipu_up.* 1$' "${inside[@]}" /usr/bin/gc-exporter --sim demo --textfile -
expect '0000:10:00.0' "${inside[@]}" /usr/bin/gc-reset --sim demo -d 0
expect '^11$' "${inside[@]}" /usr/bin/gc-run --sim demo /usr/share/doc/gctools/examples/skeleton/skeleton.yaml \
	--fill TO_IPU=1 --out FROM_IPU=-
expect '^#compdef gc-run$' cat "$root/usr/share/zsh/vendor-completions/_gc-run"
expect '^==== github.com/urfave/cli/v2$' cat "$root/usr/share/doc/gctools/LICENSES-OF-LIBRARIES"
expect 'GC-RESET' man -l "$root/usr/share/man/man1/gc-reset.1"

expect '^#history_days: 400$' cat "$root/etc/gctools/config.yaml"
expect '^644$' stat -c %a "$root/etc/gctools/config.yaml"
expect 'Purging' "${dpkg[@]}" --purge gctools
expect '^gone$' sh -c "[ ! -e '$root/etc/gctools' ] && echo gone"

# An upgrade from the last release asks nothing, and keeps a filled-in file. So do the next one, and a removal.
expect 'Setting up gctools' "${dpkg[@]}" -i "$last_release"/gctools_*_"$(dpkg --print-architecture)".deb
echo 'expect: 8' >>"$root/etc/gctools/config.yaml"
cp "$root/etc/gctools/config.yaml" filled-in.yaml
for _ in 1 2; do
	expect 'Setting up gctools' "${dpkg[@]}" -i "$deb" </dev/null
	expect identical diff -s filled-in.yaml "$root/etc/gctools/config.yaml"
done
expect 'Removing gctools' "${dpkg[@]}" -r gctools
expect identical diff -s filled-in.yaml "$root/etc/gctools/config.yaml"

# The exporter's group gets a state folder that root made first, as the kubelet does. It gets no other.
state=$root/var/lib/gctools
group=$(stat -c %g "$state")
rm -r "$state"
install -d -m 755 "$state" "$state/history"
install -m 600 /dev/null "$state/history/lock"
expect 'Setting up gctools' "${dpkg[@]}" -i "$deb"
expect "^2775 $group,2775 $group,660 $group,$" stat --printf '%a %g,' "$state" "$state/history" "$state/history/lock"
chown 0:0 "$state"
chmod 00750 "$state"
expect 'Setting up gctools' "${dpkg[@]}" -i "$deb"
expect '^750 0$' stat -c '%a %g' "$state"

# rpm runs scripts inside the root, which has no shell.
rpm=(rpm --root "$scratch/rpm-root" --upgrade --verbose --nodeps --noscripts --ignorearch)
expect gctools "${rpm[@]}" "$last_release"/gctools-*.x86_64.rpm
cp filled-in.yaml rpm-root/etc/gctools/config.yaml
expect gctools "${rpm[@]}" "$checkout"/dist/gctools-*.x86_64.rpm </dev/null
expect identical diff -s filled-in.yaml rpm-root/etc/gctools/config.yaml
expect '^#history_days: 400$' cat rpm-root/usr/share/gctools/config.yaml

git clone --quiet "file://$checkout" clone
expect 'python3 .* nlp .*MHz' env GC_SIM_DIR="$scratch/sim" make -s -C clone demo
(umask 077 && make -s -C clone install PREFIX=/opt/gctools DESTDIR="$scratch/staged")
expect '^0$' sh -c 'find staged/opt ! -perm -o=r | wc -l'
rm -rf clone
expect '^8$' staged/opt/gctools/bin/gc-info --sim demo --ipu-count
expect '^ExecStart=/opt/gctools/bin/gc-reset' cat staged/opt/gctools/lib/systemd/system/gc-parity.service
expect '^ExecStart=/opt/gctools/bin/gc-exporter' cat staged/opt/gctools/lib/systemd/system/gc-exporter.service

echo "packages: $passed passed, 0 failed"
