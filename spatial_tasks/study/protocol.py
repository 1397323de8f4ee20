"""What differs between two runs other than the model, which is the usual reason why scores differ."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from spatial_tasks.record import Record, RunInfo

_UNKNOWN = "not recorded"


@dataclass(frozen=True)
class ProtocolDifference:
    what: str
    baseline: str
    run: str


class Wording(NamedTuple):
    """How one request was put."""

    id: str
    rotation: int
    prompt: str | None
    question: str
    images: str | None


def protocol(records: Sequence[Record]) -> dict[str, str]:
    """Return each setting of a run as text. Where its files disagree, every value is listed."""
    first = records[0]
    runs = [run or RunInfo() for run, _ in groupby(record.run for record in records)]
    found: dict[str, list[object]] = {
        "task": [first.task],
        "data revision": [first.data_revision],
        "task and scorer version": [record.task_version for record in records],
        "reader version": [first.reader_version],
        **{name: [value] for name, value in first.settings.items()},
        "host": [run.host or _UNKNOWN for run in runs],
    }
    if seeds := [run.seed for run in runs if run.seed is not None]:
        found["--seed"] = list(seeds)
    if first.repeats > 1:
        found["repeats"] = [first.repeats]
    for name in sorted({name for run in runs for name in run.generation}):
        found[name] = [run.generation.get(name, "not set") for run in runs]
    for name in sorted({name for run in runs for name in run.arguments}):
        found[f"{name} (hashed)"] = [run.arguments.get(name, "not set") for run in runs]
    if traces := [record.trace for record in records if record.trace]:
        found |= {"paradigm": [t.paradigm for t in traces], "tools": [", ".join(t.tools) or "none" for t in traces]}
    if judges := [judgement.judge for record in records for judgement in (record.judgements or {}).values()]:
        found["judge"] = list(judges)
    return {name: " and ".join(map(str, dict.fromkeys(values))) for name, values in found.items()}


def pooled(protocols: Sequence[dict[str, str]]) -> dict[str, str]:
    """Return the protocol of several seeds of one model."""
    names = dict.fromkeys(name for one in protocols for name in one)
    return {name: " and ".join(dict.fromkeys(one.get(name, "not set") for one in protocols)) for name in names}


def differences(first: dict[str, str], second: dict[str, str]) -> list[ProtocolDifference]:
    absent = [_UNKNOWN if side["host"] == _UNKNOWN else "not set" for side in (first, second)]
    return [
        ProtocolDifference(name, first.get(name, absent[0]), second.get(name, absent[1]))
        for name in first | second
        if first.get(name) != second.get(name)
    ]


def prompt_differences(baseline: Sequence[Wording], other: Sequence[Wording]) -> list[ProtocolDifference]:
    """Find where the prompts first differ. Where a log lacks them, the questions' own words are compared."""
    first = {(wording.id, wording.rotation): wording for wording in baseline}
    pairs = [(twin, wording) for wording in other if (twin := first.get((wording.id, wording.rotation)))]
    texts = (
        (one.id, *(_spaced(side.prompt if one.prompt and two.prompt else side.question) for side in (one, two)))
        for one, two in pairs
        if one != two
    )
    if not (differing := [(id_, one, two) for id_, one, two in texts if one != two]):
        return []
    id_, one, two = differing[0]
    start = max(0, len(os.path.commonprefix([one, two])) - 20)  # noqa: RUF071
    shown = (
        f"{'...' * bool(start)}{text[start : start + 80]}{'...' * (len(text) > start + 80)}" for text in (one, two)
    )
    what = f"prompt, in {len(differing):,} of {len(pairs):,} (id {id_})"
    return [ProtocolDifference(what, *shown)]


def image_differences(baseline: Sequence[Wording], other: Sequence[Wording]) -> list[ProtocolDifference]:
    """Find the questions that both runs asked with images, and not with the same."""
    first = {(wording.id, wording.rotation): wording.images for wording in baseline if wording.images}
    pairs = [(one.id, first[one.id, one.rotation], one.images) for one in other if (one.id, one.rotation) in first]
    if not (differing := [(id_, one, two) for id_, one, two in pairs if two and one != two]):
        return []
    id_, one, two = differing[0]
    return [ProtocolDifference(f"images, in {len(differing):,} of {len(pairs):,} (id {id_})", one, two)]


def _spaced(text: str | None) -> str:
    return " ".join((text or "").split())
