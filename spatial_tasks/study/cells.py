"""A column of scores, and who is at the top of it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from statistics import stdev

from spatial_tasks.study.differences import TIE, is_clear
from spatial_tasks.study.entries import Entry, Seed

MUCH_UNREAD = 0.2
"""Above this share of unread replies, a score is marked. It may then say more of their form than of the model."""


class Unranked(Enum):
    """Why a score cannot be set against the others of its column."""

    FEWER_QUESTIONS = auto()
    OTHER_QUESTIONS = auto()
    LACKS_A_TEST_SEED = auto()
    NO_SHARED_TEST_SEED = auto()


@dataclass(frozen=True)
class Cell:
    mean: float
    ci95: tuple[float, float] | None
    by_seed: Mapping[Seed, float]
    """The score of each sampling seed."""
    n: int
    is_partial: bool
    """Whether some of the benchmark's questions have no reply."""
    has_failures: bool
    unread: float
    """The share of its replies that are unread. For an average, the largest of its tasks'."""
    is_unaided: bool = False
    """Whether it is an agent's, which often fell back or seldom measured."""
    unranked: Unranked | None = None
    is_top: bool = False
    """Whether it is the best of several, or not clearly worse than the best."""
    against: str | None = None
    """For a ranked row that does not lead, the leader that it was tested against."""
    p_adjusted: float | None = None

    @property
    def is_ranked(self) -> bool:
        return self.unranked is None

    @property
    def is_largely_unread(self) -> bool:
        return self.unread > MUCH_UNREAD

    @property
    def spread(self) -> float | None:
        """The standard deviation over sampling seeds."""
        return stdev(self.by_seed.values()) if len(self.by_seed) > 1 else None


Column = dict[str, Cell]
"""By row."""


def cell_of(entry: Entry, metric: str, ids: Collection[str]) -> Cell:
    estimate = entry.estimate(metric, ids)
    return Cell(
        mean=estimate.mean,
        ci95=estimate.ci95,
        by_seed=entry.means_by_seed(metric, ids),
        n=len(ids),
        is_partial=entry.is_partial,
        has_failures=not entry.failed.isdisjoint(ids),
        unread=entry.unread_share(ids),
        is_unaided=bool(entry.poor_tool_use),
    )


def best_first(column: Column) -> Column:
    """Sort the ranked rows before the others, each by score. Rows that tie are in the order of their names."""
    rows = sorted(column, key=lambda row: (not column[row].is_ranked, -round(column[row].mean, 9), row))
    return {row: column[row] for row in rows}


def ranked_rows(column: Column) -> list[str]:
    return [row for row, cell in best_first(column).items() if cell.is_ranked]


def leaders_of(column: Column) -> list[str]:
    """Return the best of the ranked rows, of which there are several if they tie."""
    ranked = ranked_rows(column)
    return [row for row in ranked if column[ranked[0]].mean - column[row].mean <= TIE]


def with_tests(column: Column, p_adjusted: Callable[[str, str], float | None]) -> Column:
    """Mark the leaders, and each row that is not clearly worse than any of them."""
    ranked, leaders = ranked_rows(column), leaders_of(column)
    if len(ranked) < 2:
        return column
    marked = dict(column)
    for row in ranked:
        if row in leaders:
            marked[row] = replace(column[row], is_top=True)
            continue
        p_values = {leader: p_adjusted(row, leader) for leader in leaders}
        known = {leader: value for leader, value in p_values.items() if value is not None}
        against = min(known, key=known.__getitem__, default=leaders[0])
        value = p_values[against]
        marked[row] = replace(column[row], is_top=not is_clear(value), against=against, p_adjusted=value)
    return marked
