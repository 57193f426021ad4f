#!/bin/sh
# Slurm's HealthCheckProgram: drains the node with its worst finding as the reason, and resumes it when it has
# recovered. It opens no device, and never replaces a reason that someone else gave. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${GRES:=ipu}"         # as in prolog.sh
: "${DRAIN_ON:=}"        # the codes of further findings that should drain the node, such as "hot link-degraded"
: "${IGNORE:=}"          # the codes of findings that should not, such as "pcie-fatal"
: "${RESUME_AFTER:=10m}" # how long the node must be healthy before it is resumed, or "never"

export PATH=/usr/bin:/bin SCONTROL GRES DRAIN_ON IGNORE RESUME_AFTER
exec "$GCTOOLS_BIN/gc-slurm" health-check
