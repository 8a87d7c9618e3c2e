"""What the benchmark measures, and the targets that takt is held to."""

from __future__ import annotations

import math
from dataclasses import dataclass

PEERS = ("takt", "libevent", "libuv", "glib", "java", "netty", "go", "floor")
TIMERS = ("takt", "libevent", "libuv", "java", "netty", "go")
POOLS = ("takt", "libuv", "glib", "java", "go")

K = 1000
M = 1000 * K
PAIRS = 2 * M
# What "flat" allows. A table that fits the cache at 100k tasks no longer does at 10M.
FLAT_CPU = 1.5
FLAT_MEMORY = 1.1


@dataclass(frozen=True)
class Run:
    """One process. Workloads that name the same run share its results."""

    peer: str
    kind: str
    tasks: int
    ops: int = 1

    @property
    def arguments(self) -> list[str]:
        return [self.kind, str(self.tasks), str(self.ops)]

    @property
    def key(self) -> str:
        return " ".join([self.peer, *self.arguments])


@dataclass(frozen=True)
class Target:
    """A bound on a row's figure or, given `of`, on its ratio to the least of those rows."""

    figure: str
    limit: float
    of: tuple[str, ...] = ()
    row: str = "takt"
    at_least: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    about: str
    figures: tuple[str, ...]
    rows: dict[str, Run]  # by label: "peer" or "peer, variant"
    targets: tuple[Target, ...]
    together: bool = False  # its runs only sleep, so they run side by side


def each(peers: tuple[str, ...], kind: str, tasks: int, ops: int = 1) -> dict[str, Run]:
    return {peer: Run(peer, kind, tasks, ops) for peer in peers}


def flat(figure: str, limit: float) -> tuple[Target, ...]:
    return tuple(Target(figure, limit, ("takt, 100k",), row) for row in ("takt, 1M", "takt, 10M"))


CHURN = each(TIMERS, "churn", M, PAIRS)
FIRE = each(TIMERS, "fire", M)
TICK = each((*TIMERS, "floor"), "tick", 1, 500)
MANY = each(TIMERS, "many", 100 * K, 4)
FIRE_10M = Run("takt", "fire", 10 * M)

WORKLOADS = (
    Workload(
        "churn",
        "1M pending; cancel the oldest and schedule a new one, for each pair",
        ("cpu_ns", "wall_ns"),
        CHURN,
        (
            Target("cpu_ns", 1 / 4, ("libevent",)),
            Target("cpu_ns", 1 / 4, ("java",)),
            Target("cpu_ns", 0.4, ("netty",)),
        ),
    ),
    Workload(
        "churn-2",
        "churn from two threads, for each pair",
        ("wall_ns", "cpu_ns"),
        {
            **each(("takt", "libevent", "java", "netty", "go"), "churn-2", M, PAIRS),
            "takt, one producer": CHURN["takt"],
        },
        (Target("wall_ns", 1 / 10, ("libevent",)), Target("wall_ns", 0.6, ("takt, one producer",))),
    ),
    Workload(
        "churn-1k",
        "churn with 1k pending, for each pair",
        ("cpu_ns",),
        each(TIMERS, "churn", K, PAIRS),
        (Target("cpu_ns", 1, ("libuv",)),),
    ),
    Workload(
        "churn-random",
        "churn that cancels a random one of 1M, for each pair",
        ("cpu_ns",),
        each(TIMERS, "churn-random", M, 500 * K),
        (Target("cpu_ns", 2 / 3, ("libevent",)),),
    ),
    Workload(
        "churn-named",
        "churn of tasks with a name and an on_end, for each pair",
        ("cpu_ns", "bytes"),
        {"takt": Run("takt", "churn-named", M, PAIRS), "takt, plain": CHURN["takt"]},
        (Target("cpu_ns", 2, ("takt, plain",)), Target("bytes", 160)),
    ),
    Workload(
        "churn-scale",
        "churn with 100k to 10M pending, for each pair",
        ("cpu_ns", "bytes"),
        {
            "takt, 100k": Run("takt", "churn", 100 * K, PAIRS),
            "takt, 1M": CHURN["takt"],
            "takt, 10M": Run("takt", "churn", 10 * M, 10 * M),
        },
        flat("cpu_ns", FLAT_CPU) + flat("bytes", FLAT_MEMORY),
    ),
    Workload(
        "put-off",
        "1M pending; move each in turn to 60 s from now, for each call",
        ("cpu_ns",),
        {
            **each(("takt", "libevent", "libuv", "go"), "put-off", M, PAIRS),
            "libevent, common timeout": Run("libevent", "put-off-common", M, PAIRS),
        },
        (Target("cpu_ns", 1 / 5, ("libevent",)),),
    ),
    Workload(
        "fire",
        "schedule 1M one-shots due within 1 s and run them all, for each task",
        ("cpu_ns",),
        FIRE,
        (
            Target("cpu_ns", 1, ("netty",)),
            Target("cpu_ns", 1 / 8, ("libevent",)),
            Target("early", 0),
        ),
    ),
    Workload(
        "fire-scale",
        "fire with 100k to 10M tasks, a million due each second, for each task",
        ("cpu_ns", "bytes"),
        {
            "takt, 100k": Run("takt", "fire", 100 * K),
            "takt, 1M": FIRE["takt"],
            "takt, 10M": FIRE_10M,
        },
        flat("cpu_ns", FLAT_CPU) + flat("bytes", FLAT_MEMORY),
    ),
    Workload(
        "submit",
        "1M tasks for now from one producer, for each task",
        ("wall_ns", "cpu_ns"),
        each(POOLS, "submit", M),
        (Target("wall_ns", 2 / 3, ("libuv",)), Target("cpu_ns", 2 / 3, ("libuv",))),
    ),
    Workload(
        "round-trip",
        "submit one task and wait for it",
        ("median_ns", "p99_ns", "cpu_ns"),
        each(POOLS, "round-trip", 1, 5 * K),
        (Target("median_ns", 1, ("glib", "libuv", "java")),),
    ),
    Workload(
        "parallel",
        "10,000 tasks of 50 µs of CPU",
        ("speedup", "one_worker_ns", "two_workers_ns"),
        {
            "takt, for now": Run("takt", "parallel-now", 10 * K),
            "takt, due together": Run("takt", "parallel-due", 10 * K),
        },
        (
            Target("speedup", 1.8, row="takt, for now", at_least=True),
            Target("speedup", 1.8, row="takt, due together", at_least=True),
        ),
    ),
    Workload(
        "tick",
        "one task every 1 ms, else idle: lateness, and CPU for each run",
        ("median_ns", "p99_ns", "cpu_ns"),
        TICK,
        (
            Target("median_ns", 1.15, ("floor",)),
            Target("cpu_ns", 1.4, ("floor",)),
            Target("early", 0),
        ),
    ),
    Workload(
        "many",
        "100,000 tasks every 100 ms: CPU for each run, and lateness",
        ("cpu_ns", "median_ns", "p99_ns"),
        {**MANY, "takt, shared wakes off": Run("takt", "many-unshared", 100 * K, 4)},
        (
            Target("cpu_ns", 1 / 4, ("java",)),
            Target("median_ns", 1 / 6, ("netty",)),
            Target("median_ns", 1, ("java",), "takt, shared wakes off"),
            Target("early", 0),
        ),
    ),
    Workload(
        "pause",
        "the longest schedule or cancel call while the pending tasks cascade and run",
        ("pause_ns", "wall_pause_ns", "fill_pause_ns"),
        {"takt, 100k": Run("takt", "pause", 100 * K), "takt, 10M": Run("takt", "pause", 10 * M)},
        (Target("pause_ns", 2, ("takt, 100k",), "takt, 10M"),),
    ),
    Workload(
        "memory",
        "1M pending, handles included, for each task",
        ("bytes",),
        CHURN,
        (Target("bytes", 80),),
    ),
    Workload(
        "idle",
        "one task an hour away, for 5 s",
        ("wakes",),
        each(("takt", "libevent", "libuv", "java", "netty"), "idle", 1),
        (Target("wakes", 0),),
        together=True,
    ),
    Workload(
        "loop",
        "a loop with no period, for each step, beside a bare call of the step",
        ("added_ns", "cpu_ns"),
        {"takt": Run("takt", "loop", 1, 2 * M)},
        (Target("added_ns", 50),),
    ),
)

JUDGED = {
    workload.rows[row]
    for workload in WORKLOADS
    for target in workload.targets
    for row in (target.row, *target.of)
}


def rounds_of(run: Run, rounds: int) -> int:
    """The longest runs, and those that no target needs, take fewer rounds to save minutes."""
    if run == FIRE_10M or run.kind == "idle":
        return math.ceil(rounds / 5)
    if run.kind == "pause" or run not in JUDGED:
        return math.ceil(rounds * 3 / 5)
    return rounds
