#!/bin/sh
# Makes the group that may write the reset log, and the log's folder. It starts nothing, but restarts an exporter
# that is running. dpkg sets DPKG_ROOT when it installs into another root from outside.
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

if [ -z "$root" ] && [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	systemctl try-restart gc-exporter.service || true
fi
