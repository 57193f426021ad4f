#!/bin/sh
# Makes the settings file, the state folder, the group that may write in it, and the exporter's user. It starts
# nothing, but restarts an exporter that is in use. dpkg sets DPKG_ROOT when it installs into another root from outside.
set -e
root=${DPKG_ROOT:-}
state=$root/var/lib/gctools
settings=$root/etc/gctools/config.yaml
template=$root/usr/share/gctools/config.yaml

if [ -e "$template" ] && [ ! -e "$settings" ] && [ ! -L "$settings" ]; then
	install -D -m 644 "$template" "$settings"
fi

if [ -n "$root" ]; then
	touch "$root/etc/group"
	grep -q '^gctools:' "$root/etc/group" || groupadd --prefix "$root" --system gctools
	group=$(awk -F: '$1 == "gctools" { print $3 }' "$root/etc/group")
else
	getent group gctools >/dev/null || groupadd --system gctools
	group=gctools
fi
[ -d "$state" ] || install -d -m 2775 -g "$group" "$state"
# The kubelet, or a command run by root, may have made the folder first. Any other owner or mode is the site's choice.
if [ "$(stat -L -c %u:%g:%a "$state")" = 0:0:755 ]; then
	for shared in "$state/history" "$state/allocations" "$state/resets.jsonl" "$state"/cards.*; do
		[ -e "$shared" ] || continue
		chgrp -R "$group" "$shared"
		chmod -R g+rwX "$shared"
	done
	[ ! -d "$state/history" ] || chmod g+s "$state/history"
	chgrp "$group" "$state"
	chmod 2775 "$state"
fi

systemd() { [ -z "$root" ] && [ -d /run/systemd/system ] && systemctl "$@"; }

restart=try-restart
# Behind the socket of release 0.2.0, the exporter may still be waiting for its first request.
if systemd is-active --quiet gc-exporter.socket; then
	restart=restart
fi
[ -e "$root/etc/passwd" ] || touch "$root/etc/passwd"
if ! grep -q '^gc-exporter:' "$root/etc/passwd"; then
	# The service of an older release may run as a temporary user of the same name, which useradd would refuse.
	if systemd is-active --quiet gc-exporter.service; then
		systemd stop gc-exporter.service || true
		restart=start
	fi
	useradd ${root:+--prefix "$root"} --system --gid "$group" --no-create-home --home-dir /var/lib/gctools \
		--shell /usr/sbin/nologin gc-exporter ||
		echo "gctools: cannot add the user gc-exporter, without which gc-exporter.service cannot start" >&2
fi

systemd daemon-reload || true
systemd "$restart" gc-exporter.service || true
