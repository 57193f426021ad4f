#!/bin/bash
# Makes dashboard.png again: a screenshot of gc-monitor in xterm, on a simulated host. It takes a minute.
# Needs Debian's xvfb, xterm, imagemagick and fonts-dejavu-core, and "make build".
#
# Usage: docs/images/dashboard.sh [OUTPUT [BACKGROUND FOREGROUND]]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
output=${1:-$here/dashboard.png} background=${2:-#14161b} foreground=${3:-#dcdfe4}

scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -r "$scratch"' EXIT
export PATH=$here/../../bin:$PATH GC_SIM=$here/dashboard.yaml GC_SIM_DIR=$scratch/sim LC_ALL=C.UTF-8
unset NO_COLOR

mkfifo "$scratch/display"
Xvfb -displayfd 3 -screen 0 2400x1400x24 -nolisten tcp 3>"$scratch/display" 2>/dev/null &
read -r display <"$scratch/display"
export DISPLAY=:$display

# shellcheck disable=SC2016 # the inner shell expands them
xterm -geometry 164x50 -fa 'DejaVu Sans Mono' -fs 14 -b 16 -bw 0 -bg "$background" -fg "$foreground" -tn xterm-256color \
	-e sh -c 'echo "$WINDOWID" >"$0"; exec gc-monitor --live' "$scratch/window" 2>/dev/null &

# Something to see in the charts and the events.
sleep 15
SLURM_JOB_ID=48231 timeout 22 gc-sim hold 5-6 --load 0.95 >/dev/null &
sleep 15
gc-sim fault 2 narrow
sleep 20
gc-sim fault 7 lost
sleep 12
import -window "$(cat "$scratch/window")" -strip "$output"
