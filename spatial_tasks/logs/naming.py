"""Name runs by what differs between them. No name depends on the order in which the runs were given."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from spatial_tasks.logs.companions import settings_for_labels
from spatial_tasks.logs.runs import OF_THE_MEDIA, Source, has_default, media_departures, settings_between
from spatial_tasks.run_key import OF_THE_QUESTIONS, SEEDS, differing, shown_name

_LONGEST_VALUE = 24
_USUAL_CAUSES = {
    "do_sample": ("temperature",),
    "wrapper": ("host",),
    "path": ("model",),
    "weights": ("model", "path"),
    "served": ("model", "weights"),
}
# One digit with nothing before it is part of a model's name, as in Step3-VL.
_STEP = re.compile(
    r"(?i)(?:^|[-_/ ]|(?<=\())(?:global[-_]?step|checkpoint|ckpt|steps?|iter(?:ation)?)"
    r"(?:[-_ ]|(?![1-9]-))(\d+|\d+\.\d+(?=k))(k?)(?![^\W_]|\.\d)"
)
Words = dict[Source, dict[str, str]]
"""What stands in brackets after each run's model, by what each word describes."""


def named(sources: Sequence[Source]) -> list[Source]:
    """Give each run its `name` and its `label`."""
    standing_out, recorded = _standing_out(sources), recorded_settings(sources)
    names, labels = Words(), Words()
    for group in _grouped(sources, lambda source: (_base(source), source.first.plain_task)):
        names |= _name_words(group, [name for source in group for name in standing_out[source]], recorded)
    for group in _grouped(sources, _owner):
        labels |= _label_words(group, [name for source in group for name in standing_out[source]], recorded)
    return [
        replace(
            source,
            name=with_words(_base(source), names[source].values()),
            label=with_words(_owner(source), labels[source].values()),
            owner=_owner(source),
            words=labels[source],
        )
        for source in sources
    ]


def recorded_settings(sources: Iterable[Source]) -> set[str]:
    return {name for source in sources for name in source.key.settings()}


def words_without(source: Source, settings: Container[str]) -> list[str]:
    """Return what a run's label has in brackets, but for some settings."""
    return [word for name, word in source.words.items() if name not in settings]


def with_words(name: str, words: Iterable[str | None]) -> str:
    listed = ", ".join(filter(None, words))
    return f"{name} ({listed})" if listed else name


def step_of(label: str) -> tuple[str, int] | None:
    """Split a name such as tuned-checkpoint-500 into the name of its training run and its step."""
    if not (found := _STEP.search(label)):
        return None
    rest = (label[: found.start()] + label[found.end() :]).replace(" ()", "").strip("-_/ ")
    number, thousands = found.groups()
    return rest or "model", round(float(number) * (1000 if thousands else 1))


def _base(source: Source) -> str:
    """Return the given name, else the model's, else what the file's name has besides the task."""
    if known := source.given or source.model:
        return known
    if not source.files:
        return "model"
    file = source.files[0]
    if "samples_" in file.name or file.name == "all_results.json":  # A host's own name says nothing of the model.
        return file.absolute().parent.name or file.stem
    return file.stem.removesuffix(f"_{source.task}") or file.stem


def _owner(source: Source) -> str:
    """Return the base of a label. Files that are named only by their tasks belong to their folder."""
    base = _base(source)
    if base == source.task and source.files and not source.given:
        return source.files[0].absolute().parent.name or base
    return base


def _standing_out(sources: Sequence[Source]) -> dict[Source, list[str]]:
    """Return the settings of frames and pixels in which each run is not at the default, and unlike another model's."""
    found: dict[Source, list[str]] = {source: [] for source in sources}
    for runs in _grouped(sources, lambda source: source.first.plain_task):
        sighted = [source for source in runs if source.condition.shows_images]
        for name in OF_THE_MEDIA:
            if len({source.facets.get(name) for source in sighted}) > 1:
                for source in sighted:
                    if name in media_departures(source.first) and not source.given:
                        found[source].append(name)
    return found


def _name_words(group: Sequence[Source], standing_out: Sequence[str], recorded: Container[str]) -> Words:
    """Tell apart the runs of one model on one task and its conditions."""
    settings = [*standing_out, *settings_between(group)]
    for runs in _grouped(group, lambda source: source.task):
        settings += differing(source.key for source in runs)
    words = _described({source: source.facets for source in group}, settings, recorded)
    is_named_by_the_user = len(group) == 1 and group[0].given
    for source in group:
        if source.first.condition and not is_named_by_the_user:
            words[source] = {"its condition": source.first.condition, **words[source]}
        if source.is_unfinished:
            words[source]["its state"] = "unfinished"
    for alike in _with_the_same(words):
        longest = max(map(_length, alike))
        for source in alike:
            if _length(source) < longest:
                words[source]["its length"] = _length_in_words(source)
    for twins in _with_the_same(words):
        for source, place in _places(twins).items():
            words[source]["its place"] = place
    return words


def _length(source: Source) -> tuple[int, bool]:
    return source.n, not source.is_trial


def _length_in_words(source: Source) -> str:
    if source.is_trial:
        return f"trial of {source.n:,}"
    return "1 question" if source.n == 1 else f"{source.n:,} questions"


def _label_words(group: Sequence[Source], standing_out: Sequence[str], recorded: Container[str]) -> Words:
    """Tell apart the settings of one model, across all tasks. Another copy of one task's data splits only that."""
    settings = [*standing_out, *(name for name in settings_between(group) if name not in OF_THE_QUESTIONS)]
    words = _described(settings_for_labels(group), settings, recorded)
    for runs in _grouped(group, lambda source: source.first.plain_task):
        of_the_data = [name for name in settings_between(runs) if name in OF_THE_QUESTIONS]
        for source, more in _described({source: source.facets for source in runs}, of_the_data, recorded).items():
            words[source] |= more
    for alike in _with_the_same(words):
        places = _places_of_twins(alike)
        # A run with no twin goes with those that the same command or folder holds for other tasks.
        known = sorted(set(places.values()))
        for source in alike:
            path = f"/{'/'.join(_parts(source))}/"
            if place := places.get(source) or next((one for one in known if f"/{one}/" in path), None):
                words[source]["its place"] = place
    return words


def _places_of_twins(sources: Sequence[Source]) -> dict[Source, str]:
    """Tell apart the longest runs of a task that have the same seeds."""
    places: dict[Source, str] = {}
    for runs in _grouped(sources, lambda source: source.task):
        most = max(source.n for source in runs)
        longest = [source for source in runs if source.n == most]
        for twins in _grouped(longest, lambda source: tuple(map(source.facets.get, SEEDS))):
            places |= _places(twins)
    return places


def _described(
    values: Mapping[Source, Mapping[str, str]], settings: Collection[str], recorded: Container[str]
) -> Words:
    """Describe these settings of each run, but for those that are the task's own or follow from another."""
    sources = list(values)
    shown = [name for name in set(settings) if not _follows_from_another(name, settings, sources)]
    shown.sort(key=lambda name: (name != "model", name in SEEDS, shown_name(name, recorded)))
    words: Words = {source: {} for source in sources}
    for source, name in product(sources, shown):
        value = values[source].get(name)
        if value is not None and not has_default(source, name):
            is_a_name = name in ("model", "host")
            words[source][name] = value if is_a_name else f"{shown_name(name, recorded)} {short_value(value)}"
    return words


def _follows_from_another(setting: str, settings: Collection[str], sources: Sequence[Source]) -> bool:
    """Tell whether a setting that is shown already tells apart all the runs that this one does."""
    for cause in _USUAL_CAUSES.get(setting, ()):
        if cause in settings:
            groups = _grouped(sources, lambda source: source.facets.get(cause))  # noqa: B023
            if not any(setting in settings_between(alike) for alike in groups):
                return True
    return False


def short_value(value: str) -> str:
    if len(value) <= _LONGEST_VALUE and value.isprintable():
        return value
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:4]
    return f"{' '.join(value.split())[: _LONGEST_VALUE - 8]}... {digest}"


def _places(twins: Sequence[Source]) -> dict[Source, str]:
    """Tell runs that record the same apart by the first folder or time stamp in which their files differ."""
    if len(twins) < 2:
        return {}
    parts = [_parts(source) for source in twins]
    start = len(os.path.commonprefix(parts))  # noqa: RUF071
    for end in range(start + 1, max(map(len, parts)) + 1):
        places = ["/".join(own[start:end]) for own in parts]
        if len(set(places)) == len(twins):
            return dict(zip(twins, places, strict=True))
    ordered = sorted(twins, key=lambda source: (source.files, source.argument))
    return {source: f"#{number}" for number, source in enumerate(ordered, start=1)}


def _parts(source: Source) -> tuple[str, ...]:
    if not source.files:
        return ()
    file = Path(os.path.abspath(min(source.files)))  # noqa: PTH100
    return (*file.parent.parts, file.name.partition("_samples_")[0])


def _with_the_same(words: Words) -> list[list[Source]]:
    return _grouped(words, lambda source: tuple(words[source].values()))


def _grouped(sources: Iterable[Source], key: Callable[[Source], Hashable]) -> list[list[Source]]:
    groups: dict[Hashable, list[Source]] = defaultdict(list)
    for source in sources:
        groups[key(source)].append(source)
    return list(groups.values())
