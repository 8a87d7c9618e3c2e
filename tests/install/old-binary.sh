#!/bin/sh
# Builds a program on a header whose options lack their last fields, as an older release's would,
# and runs it on today's shared library. Usage: old-binary.sh FOLDER_OF_THE_LIBRARY
set -eu

old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
mkdir "$old/takt"
sed -zE 's/\n    [a-z][^\n]*;[^\n]*(\n +\* [^\n]*)*(\n\} takt_(config|task|loop);)/\2/g' \
    include/takt/takt.h >"$old/takt/takt.h"

for headers in include "$old"; do
    cc -I"$headers" tests/install/old_binary.c -L"$1" -ltakt -o "$old/program"
    LD_LIBRARY_PATH=$1 "$old/program"
done >"$old/sizes"
xargs -n 6 <"$old/sizes" | awk '
    { print "old binary: options of", $4, $5, $6, "bytes ran on a library of", $1, $2, $3 }
    END { exit !($4 < $1 && $5 < $2 && $6 < $3) }'
