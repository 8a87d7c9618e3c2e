"""Counts the writes to cache lines that two producers share, from a trace of every access."""

import subprocess
import sys
from collections import Counter

LINE = 64


def turns(command: list[str]) -> list[list[tuple[bool, int]]]:
    """Each producer's accesses, as (is a write, cache line)."""
    traced = subprocess.run(
        ["valgrind", "-q", "--tool=lackey", "--trace-mem=yes", *command],
        capture_output=True,
        text=True,
        check=True,
    )
    marker = int(traced.stdout, 16)
    parts: list[list[tuple[bool, int]]] = [[]]
    for line in traced.stderr.splitlines():
        if line[:2] in (" L", " S", " M"):
            address = int(line[3:].split(",")[0], 16)
            if address == marker and line[1] == "S":
                parts.append([])
            else:
                parts[-1].append((line[1] != "L", address // LINE))
    return parts[1::2]


def shared_writes(label: str, command: list[str]) -> int:
    first, second = turns(command)
    both = {line for _, line in first} & {line for _, line in second}
    writes = Counter(line in both for is_write, line in first + second if is_write)
    print(f"{label}: {writes[True]} of {sum(writes.values())} writes are to a shared cache line")
    return writes[True]


def main(program: str) -> int:
    # The counter behind max_tasks is shared, which shows that the method can find one.
    limited = shared_writes("two producers with max_tasks", [program, "max_tasks"])
    plain = shared_writes("two producers", [program])
    return 0 if limited > 0 and plain == 0 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
