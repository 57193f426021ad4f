#!/bin/sh
# Slurm's Epilog: resets the IPUs that prolog.sh noted for the job, and never those of another job. If one cannot
# be reset, the node is drained with the cause as the reason. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in prolog.sh
: "${GRES:=ipu}"                    # as in prolog.sh
: "${DRAIN_ON:=}"                   # as in health-check.sh
: "${IGNORE:=}"                     # as in health-check.sh
# Not --kill: Slurm has ended the job's processes, so a remaining holder is stuck or belongs to someone else.
: "${RESET_FLAGS:=--wait 30s}"

export PATH=/usr/bin:/bin GCTOOLS_BIN SCONTROL JOBS_DIR GRES DRAIN_ON IGNORE RESET_FLAGS
exec "$GCTOOLS_BIN/gc-slurm" epilog
