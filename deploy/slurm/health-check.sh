#!/bin/sh
# Slurm's HealthCheckProgram: drains the node with its worst finding as the reason. It opens no device, leaves the
# reason of a node that is drained already, and never resumes one. See docs/slurm.md.

: "${GCTOOLS_BIN:=/usr/bin}" # /usr/local/bin after make install
: "${SCONTROL:=/usr/bin/scontrol}"
: "${IGNORE:=}" # the codes of findings that should not drain the node, such as "hot pcie-errors"

set -eu
export PATH=/usr/bin:/bin
node=${SLURMD_NODENAME:-$(hostname -s)}

if report=$("$GCTOOLS_BIN/gc-info" --health 2>&1); then
	exit 0
fi

# A finding is a line of "SUBJECT: CODE: MESSAGE", the worst first. An IPU that is being reset is skipped until the
# next check, and so is an SDK that does not answer during the reset.
# If there is no finding, gc-info itself has failed, and its first line says why.
reason=$(printf '%s\n' "$report" | awk -F ': ' -v ignore=" $IGNORE " '
	NR == 1 { first = $0 }
	/^(IPU [0-9]+ |host: )/ { n++; line[n] = $0; subject[n] = $1; code[n] = $2; if ($2 == "resetting") resetting[$1] = 1 }
	/^IPU [0-9]+ / && $2 == "resetting" { ignore = ignore "sdk-unavailable " }
	END {
		if (n == 0) print (first == "" ? "gc-info failed" : first)
		for (i = 1; i <= n; i++)
			if (!(subject[i] in resetting) && !index(ignore, " " code[i] " ")) { print line[i]; exit }
	}')
[ -n "$reason" ] || exit 0

if ! "$SCONTROL" show node "$node" | grep -q '^ *State=[^ ]*DRAIN'; then
	"$SCONTROL" update "NodeName=$node" State=DRAIN "Reason=$reason"
fi
