#!/bin/sh
# Stops the units when the package is removed, but not for an upgrade. The reset log and its group stay.
set -e
case $1 in
remove | 0) # as dpkg and rpm say it
	if [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
		systemctl disable --now gc-exporter.socket gc-exporter.service gc-cdi.service gc-parity.service || true
		systemctl disable --now gc-repair.timer || true
		systemctl stop gc-repair.service gc-wait-for-ipus.service || true
	fi
	;;
esac
