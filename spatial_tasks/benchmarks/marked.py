"""A benchmark whose replies a host has marked. A Record keeps its mark, and so can be scored again with no host."""

from abc import ABC
from collections.abc import Sequence
from statistics import fmean

from spatial_metrics.baselines import chance
from spatial_tasks.benchmarks.described import DescribedBenchmark
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE, IS_OFFICIAL, UNKNOWN_KIND
from spatial_tasks.item import Item
from spatial_tasks.record import Record

_DESCRIPTION = "description"
"""The key of an Item's `raw` that says what its Description was like, for a summary's notes."""
_TESTED, _UNTESTED, _CHANCE_ADJUSTED = "tested", "untested", "chance_adjusted"


class MarkedBenchmark(DescribedBenchmark, ABC):
    is_marked_by_a_host = True

    def released_scores(self, item: Item, reply: str) -> dict[str, float]:
        if HOST_SCORE not in item.raw:
            return {}
        return {"official_score" if IS_OFFICIAL in item.raw else HOST_SCORE: float(item.raw[HOST_SCORE])}

    def given_score(self, item: Item) -> float | None:
        return float(item.raw[HOST_SCORE]) if UNKNOWN_KIND in item.raw else None

    @staticmethod
    def is_described(item: Item) -> bool:
        return _DESCRIPTION in item.raw

    def notes(self, records: Sequence[Record]) -> list[str]:
        first, notes = records[0], []
        if count := len({record.id for record in records if UNKNOWN_KIND in record.raw}):
            notes.append(
                f"For {count:,} of {len({record.id for record in records}):,} questions the kind of answer is unknown, "
                "so `score` takes the host's mark. The chance level counts them as 0, which is too low if they have "
                "options."
            )
        has_numbers = any(record.kind in ("count", "number", "length") for record in records)
        if has_numbers and not self.is_described(first):
            notes.append("In `score`, a count must be exact, and a measurement is graded by mean relative accuracy.")
        if first.raw.get(_DESCRIPTION) == _UNTESTED:
            notes.append(
                "Our description of this benchmark has not been tested on its real rows. Look at some questions in "
                "`spatial-tasks report` before you quote the score."
            )
        if _CHANCE_ADJUSTED in first.raw and all(record.rotations == 1 for record in records):
            notes += _chance_adjusted(records)
        return notes


def described_as(description: Description) -> dict[str, str]:
    """Return what the `raw` of a described benchmark's Items holds for its notes."""
    if not description.fields:
        return {}
    raw = {_DESCRIPTION: _TESTED if description.tested else _UNTESTED}
    return raw | {_CHANCE_ADJUSTED: "yes"} if description.chance_adjusted else raw


def _chance_adjusted(records: Sequence[Record]) -> list[str]:
    if (level := chance(records)) == 1:
        return []
    figures = []
    for metric in ("score", "official_score"):
        if all(metric in record.scores for record in records):
            mean = fmean(record.scores[metric] for record in records)
            figures.append(f"{100 * (mean - level) / (1 - level):.2f} by {metric}")
    return [f"Its authors report chance-adjusted accuracy, where guessing gets 0. That is {' and '.join(figures)}."]
