#!/bin/sh
# Slurm's Prolog: notes which IPUs of this node a job was given, for epilog.sh. When the epilog runs, Slurm no
# longer reports them. See docs/slurm.md.

: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in epilog.sh
: "${GRES:=ipu}"                    # the Name in gres.conf, whose File must be /dev/ipu0, /dev/ipu1 and so on, in order

set -eu
export PATH=/usr/bin:/bin

job=$("$SCONTROL" --details show job "${SLURM_JOB_ID:?}")

# A line such as "Nodes=ipu-[01-02] CPU_IDs=0-7 Mem=0 GRES=gpu:1(IDX:0),ipu:c600:3(IDX:0,2-3)" is for several nodes,
# and has an item for each type of the resource.
nodes=$(printf '%s\n' "$job" | sed -n 's/^ *Nodes=\([^ -][^ ]*\) CPU_IDs=.* GRES=\(.*\)/\1 \2/p' |
	while read -r hosts resources; do
		names=$("$SCONTROL" show hostnames "$hosts")
		if printf '%s\n' "$names" | grep -qxF "${SLURMD_NODENAME:?}"; then
			printf '%s\n' "$resources" | grep -oE "(^|,)$GRES(:[^(,]*)?\(IDX:[0-9,-]+" | sed 's/.*IDX://' | tr , '\n' |
				while IFS=- read -r first last; do
					seq -f '/dev/ipu%g' "$first" "${last:-$first}"
				done
		fi
	done)

if [ -n "$nodes" ]; then
	mkdir -p "$JOBS_DIR"
	printf '%s\n' "$nodes" | paste -s -d , - >"$JOBS_DIR/$SLURM_JOB_ID"
fi
