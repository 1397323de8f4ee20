"""Scores against one setting, with a curve for each model and each combination of the other settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs.naming import named, recorded_settings, short_value, with_words, words_without
from spatial_tasks.logs.runs import OF_THE_MEDIA, Source, settings_between
from spatial_tasks.run_key import NOT_ALWAYS_RECORDED, OF_THE_QUESTIONS, OUR_MAX_PIXELS, SEEDS, shown_name
from spatial_tasks.study.cells import Cell
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.ranking import Ranking

_NOT_SUGGESTED = ("model", *NOT_ALWAYS_RECORDED, *OF_THE_QUESTIONS)


class CurvePoint(NamedTuple):
    curve: str
    row: str
    value: str | None
    """None if the run does not record the setting, or is blind and the setting is one of frames or pixels."""
    cell: Cell


@dataclass(frozen=True)
class Ablation:
    setting: str
    """As users call it."""
    points: Mapping[Ranking, Sequence[CurvePoint]]
    """Those of each task whose runs differ in the setting, the best first."""
    left_out: Sequence[str]
    """The other tasks."""


def ablation(rankings: Sequence[Ranking], asked: str | None) -> Ablation:
    entries = [entry for ranking in rankings for entry in ranking.entries.values()]
    sources = [entry.source for entry in entries]
    varied = {ranking: settings_between([entry.source for entry in ranking.entries.values()]) for ranking in rankings}
    setting = _setting(asked, sources, [name for names in varied.values() for name in names])
    curves = _curves_of(entries, setting)

    def points(ranking: Ranking) -> list[CurvePoint]:
        rows = ((row, ranking.entries[row], cell) for row, cell in ranking.column.items())
        return [CurvePoint(curves[entry], row, _value(entry.source, setting), cell) for row, entry, cell in rows]

    return Ablation(
        shown_name(setting, recorded_settings(sources)),
        {ranking: points(ranking) for ranking in rankings if setting in varied[ranking]},
        [ranking.task for ranking in rankings if setting not in varied[ranking]],
    )


def _value(source: Source, setting: str) -> str | None:
    is_out_of_reach = setting in OF_THE_MEDIA and not source.condition.shows_images
    return None if is_out_of_reach else source.facets.get(setting)


def _setting(asked: str | None, sources: Sequence[Source], varied: Sequence[str]) -> str:
    """Return a key's name for the setting that was asked for, provided that the runs of some task differ in it."""
    recorded = recorded_settings(sources)
    known = {shown_name(name, recorded): name for source in sources for name in source.facets}
    if "max_pixels" in recorded and OUR_MAX_PIXELS not in recorded:  # Only the wrapper's was set.
        known["max_pixels"] = "max_pixels"
    choices = sorted({shown_name(name, recorded) for name in varied if name not in _NOT_SUGGESTED})
    if choices:
        advice = f"Give --x one of the settings that differ among these runs: {some(choices, 20)}."
    else:
        advice = "These runs differ in no setting. Evaluate a task with several values, as of SPATIAL_TASKS_FRAMES."
    if not asked:
        raise SpatialTasksError(f"A curve needs a setting for its x axis. {advice}")
    if asked in SEEDS:
        raise SpatialTasksError(f"Runs that differ only in a seed are pooled into one point. {advice}")
    if asked not in known:
        raise SpatialTasksError(f"No run records a setting named {asked!r}. {advice}")
    if known[asked] not in varied:
        values = {short_value(source.facets[known[asked]]) for source in sources if known[asked] in source.facets}
        raise SpatialTasksError(
            f"No task was run with two values of {asked} (the runs have {some(sorted(values))}). {advice}"
        )
    return known[asked]


def _curves_of(entries: Sequence[Entry], setting: str) -> dict[Entry, str]:
    """Name each entry's curve. Names that the user gave to the values, as in few=PATH many=PATH, make no curves."""
    sources = [entry.source for entry in entries]
    if _are_named_by_value(sources, setting):
        sources = named([replace(source, given="") for source in sources])
    curves = {}
    for entry, source in zip(entries, sources, strict=True):
        condition = None if entry.has_own_column else source.first.condition
        curves[entry] = with_words(source.owner, [condition, *words_without(source, [setting])])
    return curves


def _are_named_by_value(sources: Sequence[Source], setting: str) -> bool:
    """Tell whether the user gave one model a name for each value of the setting."""
    models = {source.model for source in sources}
    values = {(source.given, source.facets[setting]) for source in sources if setting in source.facets}
    return len(models) == 1 and None not in models and len({given for given, _ in values}) == len(values)
