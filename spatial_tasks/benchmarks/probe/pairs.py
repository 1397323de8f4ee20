"""The probe's questions come in pairs, which have the same words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from spatial_tasks.record import Record

PLACE, ORDER, CONTROL, MOTION = "place", "order", "control", "motion"
"""A pair differs in its only circle, in which of two colours comes first, in nothing, or in the way its ball moves."""


class ProbePair(NamedTuple):
    first: Record
    second: Record

    @property
    def size(self) -> int:
        return len(self.first.media)

    @property
    def place(self) -> int:
        return int(self.first.raw["place"])

    @property
    def is_right(self) -> bool:
        return self.first.score == self.second.score == 1

    @property
    def differs(self) -> bool:
        return self.first.response != self.second.response


class ProbePairs:
    """Those that have both of their replies."""

    def __init__(self, records: Sequence[Record]) -> None:
        clusters: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            if not (record.failed or record.repeat):
                clusters[record.cluster].append(record)
        self._pairs = [ProbePair(*two) for two in clusters.values() if len(two) == 2]
        is_sampled = any(record.run and record.run.generation.get("temperature") for record in records)
        controls = self.of(CONTROL)
        self.is_steady = bool(controls) and not is_sampled and not any(pair.differs for pair in controls)
        """Whether one question always gets one reply. Any change in a reply then shows that the change arrived."""

    def of(self, role: str) -> list[ProbePair]:
        return [pair for pair in self._pairs if pair.first.raw["role"] == role]

    def lost(self) -> list[ProbePair]:
        """Return the pairs whose replies do not show their only circle."""
        return [pair for pair in self.of(PLACE) if not (pair.is_right or (self.is_steady and pair.differs))]
