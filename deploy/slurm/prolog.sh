#!/bin/sh
# Slurm's Prolog: notes which IPUs of this node a job was given, for task-prolog.sh and epilog.sh. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${JOBS_DIR:=/run/gctools-slurm}" # as in task-prolog.sh and epilog.sh
: "${GRES:=ipu}"                    # the Name in gres.conf

export PATH=/usr/bin:/bin SCONTROL JOBS_DIR GRES
exec "$GCTOOLS_BIN/gc-slurm" prolog
