#!/bin/sh
# Slurm's TaskProlog: gives each task GC_IPUS, the addresses of its job's IPUs on this node, and GCDA_MONITOR=1 if
# the settings file has monitor_jobs: true. It runs as the job's user, in the job's environment. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in prolog.sh
: "${GRES:=ipu}"                    # as in prolog.sh

export PATH=/usr/bin:/bin SCONTROL JOBS_DIR GRES
exec "$GCTOOLS_BIN/gc-slurm" task-prolog
