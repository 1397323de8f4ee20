"""Which row of a task's ranking each row of a table shows.

That is the row of the same name, except in an ablation over video. A task without video has one result there, which
is ranked once and shown in every row of the ablation.
"""

from collections.abc import Hashable, Mapping

from spatial_tasks.logs.naming import words_without
from spatial_tasks.options import VIDEO_OPTIONS
from spatial_tasks.study.entries import Entry, grouped
from spatial_tasks.study.ranking import Ranking

RowsShown = dict[str, str]
"""For each row of a table that has a task, its row in that task's ranking. The best come first."""


def rows_shown(rankings: Mapping[str, Ranking]) -> dict[str, RowsShown]:
    with_video = [entry for ranking in rankings.values() for entry in ranking.whole.values() if entry.source.has_video]
    ablations = grouped(with_video, _apart_from_video)
    found: dict[str, RowsShown] = {}
    for task, ranking in rankings.items():
        found[task] = {}
        for own in ranking.column:
            entry = ranking.whole[own]
            others = ablations.get(_apart_from_video(entry), []) if _holds_for_any_video(entry) else []
            rows = [other.row for other in others if other.row == own or other.row not in ranking.whole]
            found[task] |= dict.fromkeys(rows or [own], own)
    return found


def _holds_for_any_video(entry: Entry) -> bool:
    source = entry.source
    return source.is_ours and not source.has_video and source.words.keys().isdisjoint(VIDEO_OPTIONS)


def _apart_from_video(entry: Entry) -> Hashable:
    source = entry.source
    condition = None if entry.row == source.label else source.first.condition
    return source.owner, tuple(words_without(source, VIDEO_OPTIONS)), condition
