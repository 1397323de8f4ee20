"""Any benchmark of a host's own, known only from a log of it. `logs/other_benchmarks.py` makes its Items."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

from spatial_tasks.benchmarks.base import breakdowns_in
from spatial_tasks.benchmarks.description.host_rows import HOST_METRIC, HOST_SCORE, IS_OFFICIAL
from spatial_tasks.benchmarks.marked import MarkedBenchmark
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.record import Record

_ONLY_A_LOG = "The benchmark is not one of ours, so only its log is at hand."


class OtherBenchmark(MarkedBenchmark):
    is_defined_here = False

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        return {name: categories for name, categories in breakdowns_in(items).items() if len(categories) > 1}

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        marks = {HOST_SCORE: float(item.raw[HOST_SCORE])} if HOST_SCORE in item.raw else {}
        return super().released_scores(item, reply) | marks

    def notes(self, records: Sequence[Record]) -> list[str]:
        first = records[0]
        if self.is_described(first):
            notes = [f"{first.task} was asked by the host alone. `score` is our reading, graded as the benchmark does."]
        else:
            notes = [
                f"{first.task} is not one of our tasks. `score` is our own reading and grading, as a mean over "
                "questions. It is not the benchmark's official score, whose rules and weights may differ."
            ]
        if HOST_SCORE in first.raw:
            marks = f"{HOST_SCORE} is the mean of the host's own marks, from `{first.raw[HOST_METRIC]}`"
            notes.append(f"{marks}, and official_score is its overall." if IS_OFFICIAL in first.raw else f"{marks}.")
        notes += super().notes(records)
        if len({record.cluster for record in records}) == len({record.id for record in records}):
            notes.append("The log does not show which questions share a scene, so the intervals may be too narrow.")
        return notes

    def load(self, subset: str, part: str | None = None) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)

    def prompt(self, item: Item) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)

    def media(self) -> NoReturn:
        raise SpatialTasksError(_ONLY_A_LOG)


BENCHMARK = OtherBenchmark()
