"""What a reader of some rankings must know of how their runs were made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from spatial_tasks.logs.naming import recorded_settings
from spatial_tasks.logs.runs import media_departures, settings_between
from spatial_tasks.options import ADDED_TEXTS
from spatial_tasks.run_key import our_settings, shown_name
from spatial_tasks.scoring.aggregation import weighting_of
from spatial_tasks.study import notes, run_notes
from spatial_tasks.study.entries import Entry, grouped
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


def about_the_weights(rankings: Iterable[Ranking]) -> list[Note]:
    tasks: dict[notes.Weighted, list[str]] = {}
    for ranking in rankings:
        for note in run_notes.about_the_weights(ranking.best.source.first, ranking.best.metrics, ranking.metric):
            tasks.setdefault(note, []).append(ranking.task)
    return [replace(note, tasks=tuple(own)) for note, own in tasks.items()]


def about_unread_replies(rankings: Iterable[Ranking]) -> list[Note]:
    shares = {
        notes.Named(row, ranking.task): cell.unread
        for ranking in rankings
        for row, cell in ranking.column.items()
        if cell.is_largely_unread
    }
    return [notes.LargelyUnread(shares)] if shares else []


def about_settings(rankings: Sequence[Ranking]) -> list[Note]:
    by_settings = grouped(rankings, _unlike_settings)
    return [
        notes.SettingsDiffer(tuple(ranking.task for ranking in own), settings)
        for settings, own in by_settings.items()
        if settings
    ]


def about_the_media(rankings: Sequence[Ranking]) -> list[Note]:
    """Note the frames, the way and the size of image where they are not the default, unless a row's name has them."""
    tasks: dict[tuple[tuple[str, ...], tuple[tuple[str, str], ...]], list[str]] = {}
    for ranking in rankings:
        sighted = [entry for entry in ranking.whole.values() if entry.source.condition.shows_images]
        for settings, entries in grouped(sighted, _unnamed_departures).items():
            if settings:
                rows = () if entries == sighted else tuple(entry.row for entry in entries)
                tasks.setdefault((rows, settings), []).append(ranking.task)
    return [notes.NotAtDefaults(tuple(own), rows, dict(settings)) for (rows, settings), own in tasks.items()]


def _unnamed_departures(entry: Entry) -> tuple[tuple[str, str], ...]:
    departures = media_departures(entry.source.first)
    return tuple((name, value) for name, value in departures.items() if name not in entry.source.words)


def settings_that_did_not_reach(rankings: Iterable[Ranking]) -> notes.SettingsDidNotReach | None:
    """Find the host's own tasks of a model that was asked our tasks with added texts, or other frames or pixels."""
    sources = [entry.source for ranking in rankings for entry in ranking.whole.values()]
    tasks, settings = dict[str, None](), dict[str, None]()
    for theirs in (source for source in sources if not source.is_ours):
        for ours in (source for source in sources if source.is_ours and source.owner == theirs.owner):
            # A wrapper's own system prompt reaches every task.
            texts = [name for name in ADDED_TEXTS if ours.facets.get(name) not in (None, theirs.facets.get(name))]
            for name in [*media_departures(ours.first), *(name for name in texts if name in ours.first.settings)]:
                tasks[theirs.titled(theirs.task)] = settings[name] = None
    return notes.SettingsDidNotReach(tuple(tasks), tuple(settings)) if tasks else None


def about_other_benchmarks(rankings: Sequence[Ranking]) -> list[Note]:
    others = [ranking for ranking in rankings if not ranking.best.first_run.is_ours]
    by_weights = grouped(others, lambda ranking: bool(weighting_of(ranking.best.source.first, ranking.metric)))
    found: list[Note] = [
        notes.NotOurTasks(tuple(ranking.task for ranking in own), own[0].metric, is_weighted)
        for is_weighted, own in by_weights.items()
    ]
    if unknown := tuple(ranking.task for ranking in others if ranking.best.has_unknown_scenes):
        found.append(notes.ScenesUnknown(unknown))
    return found


def _unlike_settings(ranking: Ranking) -> tuple[str, ...]:
    """Return the settings in which a task's models were not evaluated alike, of those that most often move a score."""
    sources = [entry.source for entry in ranking.entries.values()]
    of_the_task = {*_OFTEN_MOVE_A_SCORE, *(name for source in sources for name in our_settings(source.first))}
    found = [name for name in settings_between(sources) if name in of_the_task]
    for name in _OF_THE_GENERATION:  # A run that does not record one may have had any value.
        recorded = [source for source in sources if name in source.key.sampling]
        if name in settings_between(recorded):
            found.append(name)
    among = recorded_settings(sources)
    return tuple(shown_name(name, among) for name in found)
