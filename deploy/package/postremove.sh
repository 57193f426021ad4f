#!/bin/sh
# Makes systemd forget the units. dpkg does not know of the settings file, so a purge removes it here.
set -e
root=${DPKG_ROOT:-}

if [ "$1" = purge ] && [ -d "$root/etc/gctools" ]; then
	rm -f "$root/etc/gctools/config.yaml"
	rmdir --ignore-fail-on-non-empty "$root/etc/gctools"
fi
if [ -z "$root" ] && [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
