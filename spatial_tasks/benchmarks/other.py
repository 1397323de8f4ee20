"""Any benchmark of a host's own, known only from a log of it. `logs/other_benchmarks.py` makes its Items."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NoReturn

from spatial_tasks.benchmarks.base import Benchmark, breakdowns_in
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.record import Record

HOST_SCORE = "host_score"
"""The metric that holds the host's own marks, and the key of an Item's `raw` that holds one."""
HOST_METRIC, UNKNOWN_KIND = "host_metric", "unknown_kind"
_ONLY_A_LOG = "The benchmark is not one of ours, so only its log is at hand."


class OtherBenchmark(Benchmark):
    breakdowns: ClassVar = {}
    is_defined_here = False

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        return {name: categories for name, categories in breakdowns_in(items).items() if len(categories) > 1}

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        return {HOST_SCORE: float(item.raw[HOST_SCORE])} if HOST_SCORE in item.raw else {}

    def given_score(self, item: Item) -> float | None:
        return float(item.raw[HOST_SCORE]) if UNKNOWN_KIND in item.raw else None

    def notes(self, records: Sequence[Record]) -> list[str]:
        first, n = records[0], len(records)
        notes = [
            f"{first.task} is not one of our tasks. `score` is our own reading and grading, as a mean over questions. "
            "It is not the benchmark's official score, whose rules and weights may differ."
        ]
        if HOST_SCORE in first.raw:
            notes.append(f"{HOST_SCORE} is the mean of the host's own marks, from `{first.raw[HOST_METRIC]}`.")
        if count := sum(UNKNOWN_KIND in record.raw for record in records):
            notes.append(
                f"For {count:,} of {n:,} questions the kind of answer is unknown, so `score` takes the host's mark. "
                "The chance level counts them as 0, which is too low if they have options."
            )
        if any(record.kind in ("count", "number", "length") for record in records):
            notes.append("In `score`, a count must be exact, and a measurement is graded by mean relative accuracy.")
        if len({record.cluster for record in records}) == n:
            notes.append("The log does not show which questions share a scene, so the intervals may be too narrow.")
        return notes

    def load(self, subset: str, part: str | None = None) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)

    def prompt(self, item: Item) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)

    def media(self) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)


BENCHMARK = OtherBenchmark()
