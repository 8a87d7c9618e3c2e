"""The driver's arithmetic and ordering, on made-up figures."""

from __future__ import annotations

import unittest
from collections import Counter
from xml.etree import ElementTree

from chart import as_svg
from main import Refused, pick
from plan import CHURN, FIRE_10M, MANY, PEERS, TIMERS, WORKLOADS
from results import Results, Summary
from runner import Program, measure, timetable
from table import as_markdown, as_text

BY_NAME = {workload.name: workload for workload in WORKLOADS}


def results_of(name: str, figure: str, rounds: dict[str, list[float]]) -> Results:
    rows = BY_NAME[name].rows
    figures = {rows[row].key: [{figure: value} for value in rounds[row]] for row in rounds}
    return Results(workloads=[name], figures=figures)


def verdicts(results: Results) -> list[str]:
    (workload,) = results.chosen()
    return [results.judge(workload, target).word for target in workload.targets]


class Verdicts(unittest.TestCase):
    def test_a_figure_is_the_median_and_half_the_range(self) -> None:
        results = results_of("churn", "cpu_ns", {"takt": [50, 40, 90]})
        self.assertEqual(results.summary(CHURN["takt"], "cpu_ns"), Summary(50, 0.5))

    def test_a_ratio_is_met_up_to_its_limit_and_never_without_its_peer(self) -> None:
        results = results_of("churn", "cpu_ns", {"takt": [50], "libevent": [200], "java": [199]})
        self.assertEqual(verdicts(results), ["met", "MISSED", "not measured"])

    def test_the_best_of_several_peers_is_the_one_to_beat(self) -> None:
        rounds = {"takt": [14.0], "glib": [20.0], "libuv": [13.0], "java": [20.0]}
        self.assertEqual(verdicts(results_of("round-trip", "median_ns", rounds)), ["MISSED"])

    def test_a_speedup_must_reach_its_limit(self) -> None:
        rounds = {"takt, for now": [1.9], "takt, due together": [1.7]}
        self.assertEqual(verdicts(results_of("parallel", "speedup", rounds)), ["met", "MISSED"])

    def test_one_early_round_misses_the_target(self) -> None:
        self.assertEqual(verdicts(results_of("tick", "early", {"takt": [0, 1, 0]}))[-1], "MISSED")

    def test_a_run_that_fails_once_is_not_judged_on_its_other_rounds(self) -> None:
        results = results_of("memory", "bytes", {"takt": [70]})
        measure(CHURN["takt"], Program("", ["sh", "-c", "echo lost a task >&2; exit 1"]), results)
        self.assertEqual(verdicts(results), ["not measured"])
        self.assertIn("lost a task", as_text(results))


class Order(unittest.TestCase):
    def test_peers_take_turns_to_go_first(self) -> None:
        steps = timetable([BY_NAME["churn"]], {"takt", "java"}, 2)
        self.assertEqual([step[0].peer for step in steps], ["takt", "java", "java", "takt"])

    def test_a_shared_run_is_made_once_a_round(self) -> None:
        counts = Counter(run for step in timetable(list(WORKLOADS), set(PEERS), 5) for run in step)
        self.assertEqual([counts[run] for run in (CHURN["takt"], CHURN["go"], FIRE_10M)], [5, 3, 1])

    def test_names_are_picked_in_any_case_and_unknown_ones_refused(self) -> None:
        self.assertEqual(pick("Go, takt", PEERS, "peer"), ["takt", "go"])
        self.assertRaisesRegex(Refused, "'asio'", pick, "asio", PEERS, "peer")


class Output(unittest.TestCase):
    def test_an_absent_peer_is_named_as_skipped(self) -> None:
        results = Results(workloads=list(BY_NAME), skipped=["netty"])
        for render in (as_text, as_markdown):
            self.assertIn("Skipped, not installed: Netty.", render(results))

    def test_the_chart_has_a_point_for_each_scheduler(self) -> None:
        figures = {run.key: [{"cpu_ns": 200.0, "median_ns": 9e4}] for run in MANY.values()}
        chart = ElementTree.fromstring(as_svg(Results(figures=figures)) or "")
        self.assertEqual(len(chart.findall(".//{*}circle")), len(TIMERS))
