#!/bin/sh
# Drains a node, resets its IPUs, and uncordons it only if every reset worked and no IPU has failed.
# See docs/kubernetes.md.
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

report_only=  # a flag with which gc-reset resets nothing
host_flags=   # the flags that choose the host, for gc-info
wants_value=
for word in "$@"; do
	case $word in
	'' | *[!A-Za-z0-9_.,:/=-]*) fail 2 "'$word' is not a flag or value of gc-reset, and a remote shell would change it" ;;
	esac
	if [ -n "$wants_value" ]; then
		host_flags="$host_flags $word"
		wants_value=
		continue
	fi
	case $word in
	--*) flag=${word#--} ;;
	-*) flag=${word#-} ;;
	*) continue ;;
	esac
	case $flag in
	sim | root | sdk-bin | expect) host_flags="$host_flags $word" wants_value=yes ;;
	sim=* | root=* | sdk-bin=* | expect=*) host_flags="$host_flags $word" ;;
	*=0 | *=[fF]*) ;;
	dry-run | dry-run=* | history | history=* | help | help=* | h | h=* | version | version=*) report_only=$word ;;
	esac
done

# shellcheck disable=SC2086 # ON_NODE is several words
on_node() { $ON_NODE "$@" </dev/null; }

# If the script is run on a workstation or the wrong node, it must not drain one machine and reset another.
if [ -z "$ON_NODE" ]; then
	machine=$(uname -n | tr '[:upper:]' '[:lower:]')
	[ "${machine%%.*}" = "${node%%.*}" ] ||
		fail 2 "this is $machine, not $node; run it there, or set ON_NODE='ssh root@$node' (or to env, if this is it)"
fi

# The flag is repeated at the end, so that a later --dry-run=false cannot start a reset with no drain.
if [ -n "$report_only" ]; then
	on_node "$GCTOOLS_BIN/gc-reset" "$@" "$report_only"
	exit
fi

# Drain only if an IPU would be reset, now or once the drain has freed it. Exit code 1 may be about another IPU.
status=0
plan=$(on_node "$GCTOOLS_BIN/gc-reset" --dry-run "$@" --dry-run --json) || status=$?
case $status:$plan in
4:* | [01]:*'"result": "planned"'* | 1:*'"message": "busy'*) ;;
0:*)
	echo "$node was not drained, since there is nothing to reset"
	exit
	;;
*) fail "$status" "$node was not drained, since no reset can be done; --dry-run shows the plan" ;;
esac

was_cordoned=$("$KUBECTL" get node "$node" -o 'jsonpath={.spec.unschedulable}')
# shellcheck disable=SC2086 # the flags are several words
"$KUBECTL" drain "$node" $DRAIN_FLAGS || fail 1 "the drain did not finish; nothing was reset, and $node may be cordoned"

on_node "$GCTOOLS_BIN/gc-reset" --wait 1m "$@" || fail $? "$node stays cordoned"

# The flags may have left out a failed IPU. The three findings mean that there may be one that is not listed as failed.
# shellcheck disable=SC2086 # the flags are several words
state=$(on_node "$GCTOOLS_BIN/gc-info" --json $host_flags) || fail 1 "$node stays cordoned, since its health is not known"
case $state in
*'"health": "failed"'* | *'"code": "missing-devices"'* | *'"code": "sdk-unavailable"'* | *'"code": "resetting"'*)
	fail 1 "$node stays cordoned, since an IPU has failed or cannot be checked; see gc-info --health"
	;;
esac

if [ "$was_cordoned" = true ]; then
	echo "$node was cordoned before, and stays cordoned"
else
	"$KUBECTL" uncordon "$node"
fi
