#!/bin/sh
# Makes each target in turn, even after one has failed, then lists their results and times.
set -u

summary=
status=0
began=$(date +%s)
for target; do
    printf '\n==== make %s\n' "$target"
    start=$(date +%s)
    result=ok
    make "$target" || { result=FAILED; status=1; }
    summary=$(printf '%s\n%-20s %-6s %4d s' "$summary" "$target" $result $(($(date +%s) - start)))
done
printf '%s\n%-27s %4d s\n' "$summary" total $(($(date +%s) - began))
exit $status
