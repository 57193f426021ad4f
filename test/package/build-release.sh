#!/usr/bin/env bash
# Builds the packages of an earlier commit, with that commit's own Makefile, and puts them in a new folder.
#
#   build-release.sh COMMIT TOOLS FOLDER
set -euo pipefail
commit=$1
tools=$2
folder=$3

if ! git cat-file -e "$commit^{commit}"; then
	echo "${0##*/}: this clone lacks the commit $commit; run git fetch --unshallow" >&2
	exit 1
fi
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
git archive "$commit" | tar -x -C "$work"
# The variables that were given to our own make, such as VERSION, are not meant for that release.
env -u MAKEFLAGS -u VERSION make -s -C "$work" dist TOOLS="$tools"
rm -rf "$work/dist/share"
mv -T "$work/dist" "$folder"
