#!/bin/sh
# Slurm's Epilog: resets the IPUs that prolog.sh noted for the job, and no others. If one cannot be reset, the node
# is drained with the cause as the reason. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in prolog.sh
# Not --kill: Slurm has ended the job's processes, so a remaining holder is stuck or belongs to someone else.
: "${RESET_FLAGS:=--wait 30s}"

set -euf
export PATH=/usr/bin:/bin

note=$JOBS_DIR/${SLURM_JOB_ID:?}
[ -f "$note" ] || exit 0 # the job had no IPU here
nodes=$(cat "$note")
rm "$note"

status=0
# shellcheck disable=SC2086 # the flags are several words
trouble=$("$GCTOOLS_BIN/gc-reset" -d "$nodes" $RESET_FLAGS 2>&1 >/dev/null) || status=$?
[ -z "$trouble" ] || printf '%s\n' "$trouble" >&2
if [ "$status" -ne 0 ]; then
	"$SCONTROL" update "NodeName=${SLURMD_NODENAME:?}" State=DRAIN "Reason=$(printf '%s\n' "$trouble" | tail -n 1)"
fi
exit "$status"
