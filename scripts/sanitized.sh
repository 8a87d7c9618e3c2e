#!/bin/sh
# Runs a command, and fails if a sanitizer reported anything in any process below it. Reports go to
# files, since a test that expects its child to die, or that reads its stderr, would hide them.
set -u

reports=$(mktemp -d) || exit
trap 'rm -rf "$reports"' EXIT
chmod 1777 "$reports" # some tests give up root

common="log_path=$reports/report:halt_on_error=1"
export ASAN_OPTIONS="$common:detect_stack_use_after_return=1:allocator_may_return_null=1"
export UBSAN_OPTIONS="$common:print_stacktrace=1"
export TSAN_OPTIONS="$common:second_deadlock_stack=1:allocator_may_return_null=1"

"$@"
status=$?
# A refused allocation is logged too, and is no finding.
if grep -rqE 'SUMMARY|ERROR|FATAL|runtime error' "$reports"; then
    cat "$reports"/*
    status=1
fi
exit $status
