#!/bin/sh
# Makes the state folder, the group that may write in it, and the exporter's user. It starts nothing, but restarts an
# exporter that is running. dpkg sets DPKG_ROOT when it installs into another root from outside.
set -e
root=${DPKG_ROOT:-}

if [ -n "$root" ]; then
	touch "$root/etc/group"
	grep -q '^gctools:' "$root/etc/group" || groupadd --prefix "$root" --system gctools
	group=$(awk -F: '$1 == "gctools" { print $3 }' "$root/etc/group")
else
	getent group gctools >/dev/null || groupadd --system gctools
	group=gctools
fi
# If the site has changed the owner or the mode, keep that.
[ -d "$root/var/lib/gctools" ] || install -d -m 2775 -g "$group" "$root/var/lib/gctools"

systemd() { [ -z "$root" ] && [ -d /run/systemd/system ] && systemctl "$@"; }

restart=try-restart
[ -e "$root/etc/passwd" ] || touch "$root/etc/passwd"
if ! grep -q '^gc-exporter:' "$root/etc/passwd"; then
	# While the service runs without this user, it has a temporary one of the same name, which useradd would refuse.
	if systemd is-active --quiet gc-exporter.service; then
		systemd stop gc-exporter.service || true
		restart=start
	fi
	useradd ${root:+--prefix "$root"} --system --gid "$group" --no-create-home --home-dir /var/lib/gctools \
		--shell /usr/sbin/nologin gc-exporter ||
		echo "gctools: cannot add the user gc-exporter, so other commands will not ask the exporter" >&2
fi

systemd daemon-reload || true
systemd "$restart" gc-exporter.service || true
