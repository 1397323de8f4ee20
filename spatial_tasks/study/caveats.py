"""What a reader of some rankings must know of how their runs were made."""

from collections.abc import Iterable, Sequence

from spatial_tasks.logs.runs import settings_between
from spatial_tasks.study import notes
from spatial_tasks.study.entries import grouped
from spatial_tasks.study.notes import Note
from spatial_tasks.study.ranking import Ranking

_OFTEN_MOVE_A_SCORE = ("data", "repeats")
_OF_THE_GENERATION = ("temperature", "max_new_tokens")


def about_test_seeds(rankings: Iterable[Ranking]) -> list[Note]:
    found: list[Note] = []
    for ranking in rankings:
        if unlike := unlike_test_seeds([ranking]):
            found += unlike
        elif len(ranking.test_seeds) > 1:
            found.append(notes.PooledTestSeeds(ranking.task, ranking.best.test_seeds))
    return found


def unlike_test_seeds(rankings: Iterable[Ranking]) -> list[Note]:
    """Note the tasks in which some row's test seeds are not those of the ranking."""
    found: list[Note] = []
    for ranking in rankings:
        by_model = {row: entry.test_seeds for row, entry in ranking.whole.items()}
        ranked_on = tuple(sorted(seed for seed in ranking.test_seeds if seed is not None))
        if any(seeds != ranked_on for seeds in by_model.values()):
            found.append(notes.UnlikeTestSeeds(ranking.task, by_model, ranked_on))
    return found


def about_settings(rankings: Sequence[Ranking]) -> list[Note]:
    by_settings = grouped(rankings, _unlike_settings)
    return [
        notes.SettingsDiffer(tuple(ranking.task for ranking in own), settings)
        for settings, own in by_settings.items()
        if settings
    ]


def about_other_benchmarks(rankings: Sequence[Ranking]) -> list[Note]:
    others = [ranking for ranking in rankings if not ranking.best.first_run.is_ours]
    if not others:
        return []
    found: list[Note] = [notes.NotOurTasks(tuple(ranking.task for ranking in others), others[0].metric)]
    if unknown := tuple(ranking.task for ranking in others if ranking.best.has_unknown_scenes):
        found.append(notes.ScenesUnknown(unknown))
    return found


def _unlike_settings(ranking: Ranking) -> tuple[str, ...]:
    """Return the settings in which a task's models were not evaluated alike, of those that most often move a score."""
    sources = [entry.source for entry in ranking.entries.values()]
    of_the_task = {*_OFTEN_MOVE_A_SCORE, *(name for source in sources for name in source.first.settings)}
    found = [name for name in settings_between(sources) if name in of_the_task]
    for name in _OF_THE_GENERATION:  # A run that does not record one may have had any value.
        recorded = [source for source in sources if name in source.key.sampling]
        if name in settings_between(recorded):
            found.append(name)
    return tuple(found)
