#!/bin/sh
# Slurm's Prolog: notes which IPUs of this node a job was given, for the history and the other scripts. It resets
# any of them that an earlier job's epilog did not. If one has failed, or is held from outside Slurm, it drains the
# node and requeues the job. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in task-prolog.sh and epilog.sh
: "${GRES:=ipu}"                    # the Name in gres.conf
: "${DRAIN_ON:=}"                   # as in health-check.sh
: "${IGNORE:=}"                     # as in health-check.sh
: "${RESET_FLAGS:=--wait 30s}"      # as in epilog.sh

export PATH=/usr/bin:/bin GCTOOLS_BIN SCONTROL JOBS_DIR GRES DRAIN_ON IGNORE RESET_FLAGS
exec "$GCTOOLS_BIN/gc-slurm" prolog
