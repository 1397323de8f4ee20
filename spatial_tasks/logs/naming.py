"""Name runs by what differs between them. No name depends on the order in which the runs were given."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from spatial_tasks.logs.runs import Source, has_default, settings_between
from spatial_tasks.run_key import OF_THE_QUESTIONS, SEEDS, differing

_LONGEST_VALUE = 24
# One digit with nothing before it is part of a model's name, as in Step3-VL.
_STEP = re.compile(
    r"(?i)(?:^|[-_/ ]|(?<=\())(?:global[-_]?step|checkpoint|ckpt|steps?|iter(?:ation)?)"
    r"(?:[-_ ]|(?![1-9]-))(\d+|\d+\.\d+(?=k))(k?)(?![^\W_]|\.\d)"
)
Words = dict[Source, list[str]]
"""What stands in brackets after each run's model."""


def named(sources: Sequence[Source]) -> list[Source]:
    """Give each run its `name` and its `label`."""
    names, labels = dict[Source, str](), dict[Source, str]()
    for group in _grouped(sources, lambda source: (_base(source), source.first.plain_task)):
        words = _name_words(group)
        names |= {source: with_words(_base(source), words[source]) for source in group}
    for group in _grouped(sources, _owner):
        words = _label_words(group)
        labels |= {source: with_words(_owner(source), words[source]) for source in group}
    return [replace(source, name=names[source], label=labels[source]) for source in sources]


def with_words(name: str, words: Iterable[str | None]) -> str:
    listed = ", ".join(filter(None, words))
    return f"{name} ({listed})" if listed else name


def step_of(label: str) -> tuple[str, int] | None:
    """Split a name such as tuned-checkpoint-500 into the name of its training run and its step."""
    if not (found := _STEP.search(label)):
        return None
    rest = (label[: found.start()] + label[found.end() :]).replace(" ()", "").strip("-_/ ")
    return rest or "model", round(float(found[1]) * (1000 if found[2] else 1))


def _base(source: Source) -> str:
    """Return the given name, else the model's, else what the file's name has besides the task."""
    file = source.files[0]
    if known := source.given or source.model:
        return known
    is_hosts = "samples_" in file.name or file.name == "all_results.json"
    return (file.absolute().parent.name if is_hosts else file.stem.removesuffix(f"_{source.task}")) or file.stem


def _owner(source: Source) -> str:
    """Return the base of a label. Files that are named only by their tasks belong to their folder."""
    base = _base(source)
    return (source.files[0].absolute().parent.name or base) if base == source.task and not source.given else base


def _name_words(group: Sequence[Source]) -> Words:
    keys = _differing_in_a_task(group) + settings_between(group)
    is_alone = len(group) == 1 and group[0].given
    words = {s: [*filter(None, [None if is_alone else s.first.condition]), *_described(s, keys)] for s in group}
    for source in (source for source in group if source.is_unfinished):
        words[source].append("unfinished")
    for alike in _grouped(group, lambda source: tuple(words[source])):
        most = max((source.n, not source.is_trial) for source in alike)
        for source in (source for source in alike if (source.n, not source.is_trial) < most):
            questions = f"{source.n:,} question{'s' * (source.n != 1)}"
            words[source].append(f"trial of {source.n:,}" if source.is_trial else questions)
    for twins in _grouped(group, lambda source: tuple(words[source])):
        for source, place in _places(twins).items():
            words[source].append(place)
    return words


def _label_words(group: Sequence[Source]) -> Words:
    everywhere = [name for name in settings_between(group) if name not in OF_THE_QUESTIONS]
    words: Words = {}
    for runs in _grouped(group, lambda source: source.first.plain_task):
        here = [name for name in settings_between(runs) if name in OF_THE_QUESTIONS]
        words |= {source: _described(source, everywhere + here) for source in runs}
    for alike in _grouped(group, lambda source: tuple(words[source])):
        places: dict[Source, str] = {}
        for runs in _grouped(alike, lambda source: source.task):
            most = max(source.n for source in runs)
            for twins in _grouped([s for s in runs if s.n == most], lambda s: tuple(map(s.facets.get, SEEDS))):
                places |= _places(twins)
        # A run with no twin goes with those that the same command or folder holds for other tasks.
        known = sorted(set(places.values()))
        for source in alike:
            path = f"/{'/'.join(_parts(source))}/"
            if place := places.get(source) or next((one for one in known if f"/{one}/" in path), None):
                words[source].append(place)
    return words


def _differing_in_a_task(group: Sequence[Source]) -> list[str]:
    found = (differing(source.key for source in runs) for runs in _grouped(group, lambda source: source.task))
    return list(dict.fromkeys(key for keys in found for key in keys))


def _described(source: Source, keys: Sequence[str]) -> list[str]:
    """Describe these facets of a run, but for those that are the task's own settings or follow from another."""
    follows = {"do_sample": "temperature", "path": "model", "weights": "model" if "model" in keys else "path"}
    follows |= {"wrapper": "host", "served": "model" if "model" in keys else "weights"}
    words = []
    for key in sorted(set(keys), key=lambda key: (key != "model", key in SEEDS, key)):
        value = source.facets.get(key)
        if value is not None and not has_default(source, key) and follows.get(key) not in keys:
            words.append(value if key in ("model", "host") else f"{key} {_short(value)}")
    return words


def _short(value: str) -> str:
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
        if len(set(places := ["/".join(own[start:end]) for own in parts])) == len(twins):
            return dict(zip(twins, places, strict=True))
    ordered = sorted(twins, key=lambda source: (source.files, source.argument))
    return {source: f"#{number}" for number, source in enumerate(ordered, start=1)}


def _parts(source: Source) -> tuple[str, ...]:
    file = Path(os.path.abspath(min(source.files)))  # noqa: PTH100
    return (*file.parent.parts, file.name.partition("_samples_")[0])


def _grouped(sources: Iterable[Source], key: Callable[[Source], Hashable]) -> list[list[Source]]:
    groups: dict[Hashable, list[Source]] = defaultdict(list)
    for source in sources:
        groups[key(source)].append(source)
    return list(groups.values())
