#!/bin/sh
# Drains a node, resets its IPUs, and lets pods back only if every reset worked. See docs/gc-reset.md.
#
#   drain-and-reset.sh NODE [FLAG OF gc-reset...]

: "${GCTOOLS_BIN:=/usr/bin}" # on the node; /usr/local/bin after make install
: "${KUBECTL:=/usr/bin/kubectl}"
: "${ON_NODE:=}" # what runs a command there as root, such as "ssh root@ipu-07"; empty if this is the node
: "${DRAIN_FLAGS:=--ignore-daemonsets --timeout=10m}"

set -euf
export PATH="${PATH:-/usr/bin:/bin}"

fail() {
	echo "${0##*/}: $2" >&2
	exit "$1"
}

case ${1:-} in
'' | -*) fail 2 "usage: ${0##*/} NODE [FLAG OF gc-reset...]" ;;
esac
node=$1
shift
for word in "$@"; do
	case $word in
	'' | *[!A-Za-z0-9_.,:/=-]*) fail 2 "'$word' is no flag or value of gc-reset, and a remote shell would change it" ;;
	esac
done

# shellcheck disable=SC2086 # ON_NODE is several words
on_node() { $ON_NODE "$@" </dev/null; }

# Run on a workstation or the wrong node, this must not drain one machine and reset another.
if [ -z "$ON_NODE" ]; then
	machine=$(uname -n | tr '[:upper:]' '[:lower:]')
	[ "${machine%%.*}" = "${node%%.*}" ] ||
		fail 2 "this is $machine, not $node; run it there, or set ON_NODE='ssh root@$node' (or to env, if this is it)"
fi

# Evict nobody for a reset that could not be done anyway. Busy is what the drain is for.
status=0
on_node "$GCTOOLS_BIN/gc-reset" --dry-run "$@" || status=$?
[ "$status" -eq 0 ] || [ "$status" -eq 4 ] || fail "$status" "$node was not drained, since the reset would be refused"

was_cordoned=$("$KUBECTL" get node "$node" -o 'jsonpath={.spec.unschedulable}')
# shellcheck disable=SC2086 # the flags are several words
"$KUBECTL" drain "$node" $DRAIN_FLAGS || fail 1 "the drain did not finish; nothing was reset, and $node may be cordoned"

on_node "$GCTOOLS_BIN/gc-reset" --wait 1m "$@" || fail $? "$node stays cordoned"

if [ "$was_cordoned" = true ]; then
	echo "$node was cordoned before, and stays so"
else
	"$KUBECTL" uncordon "$node"
fi
