#!/usr/bin/env bash
# Makes report.png, the picture in profiling.md, from a run of the skeleton. It needs Chromium and ImageMagick.
set -euo pipefail
cd "$(dirname "$0")/../.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
GC_SIM_DIR=$scratch/sim go run ./cmd/gc-run --sim c600x8 examples/skeleton/skeleton.yaml --fill TO_IPU=1 --profile "$scratch" >/dev/null

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --user-data-dir="$scratch/chromium")
if ((EUID == 0)); then
	flags+=(--no-sandbox) # it does not start as root otherwise
fi
chromium "${flags[@]}" --hide-scrollbars --window-size=1200,1200 --screenshot="$scratch/page.png" "file://$scratch/report.html" 2>/dev/null
convert "$scratch/page.png" -strip +dither -colors 255 docs/images/report.png
