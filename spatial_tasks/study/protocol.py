"""What differs between two runs other than the model, which is the usual reason why scores differ."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.run_key import FULL_SIZE, OUR_MAX_PIXELS, our_settings

_UNKNOWN = "not recorded"
_VERSIONS = {"spatial-tasks version": "version", "host version": "host_version"}
"""Earlier releases recorded neither, so the lack of one is no difference."""
_EXCERPT = 80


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
    settings = our_settings(first)
    if "frames" in settings:
        settings.setdefault("video", TaskOptions.video)
    found: dict[str, list[object]] = {
        "task": [first.task],
        "data revision": [first.data_revision],
        "task and scorer version": [record.task_version for record in records],
        "reader version": [first.reader_version],
        **{name: [value] for name, value in settings.items()},
        "host": [run.host or _UNKNOWN for run in runs],
    }
    for name, field in _VERSIONS.items():
        if versions := [getattr(run, field) for run in runs if getattr(run, field)]:
            found[name] = versions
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
        if any(trace.native for trace in traces):
            found["tool calls"] = ["native" if trace.native else "in JSON" for trace in traces]
    if judges := [judgement.judge for record in records for judgement in (record.judgements or {}).values()]:
        found["judge"] = list(judges)
    return {name: " and ".join(map(str, dict.fromkeys(values))) for name, values in found.items()}


def pooled(protocols: Sequence[dict[str, str]]) -> dict[str, str]:
    """Return the protocol of several seeds of one model."""
    found = {}
    for name in dict.fromkeys(name for one in protocols for name in one):
        values = (one.get(name, _absent(name, one)) for one in protocols)
        found[name] = " and ".join(dict.fromkeys(values))
    return found


def differences(first: dict[str, str], second: dict[str, str]) -> list[ProtocolDifference]:
    names = [name for name in first | second if name not in _VERSIONS or (name in first and name in second)]
    return [
        ProtocolDifference(name, first.get(name, _absent(name, first)), second.get(name, _absent(name, second)))
        for name in names
        if first.get(name) != second.get(name)
    ]


def _absent(setting: str, found: dict[str, str]) -> str:
    """Say what it means that a protocol lacks a setting."""
    if setting in _VERSIONS or found["host"] == _UNKNOWN:
        return _UNKNOWN
    return FULL_SIZE if setting == OUR_MAX_PIXELS else "not set"


def prompt_differences(baseline: Sequence[Wording], other: Sequence[Wording]) -> list[ProtocolDifference]:
    """Find where the prompts first differ. Where a log lacks them, the questions' own words are compared."""
    pairs, differing = _same_requests(baseline, other), []
    for one, two in pairs:
        if one == two:
            continue
        texts = (one.prompt, two.prompt) if one.prompt and two.prompt else (one.question, two.question)
        first, second = map(_spaced, texts)
        if first != second:
            differing.append((one.id, first, second))
    if not differing:
        return []
    id_, first, second = differing[0]
    start = max(0, len(os.path.commonprefix([first, second])) - 20)  # noqa: RUF071
    what = f"prompt, in {len(differing):,} of {len(pairs):,} (id {id_})"
    return [ProtocolDifference(what, _excerpt(first, start), _excerpt(second, start))]


def image_differences(baseline: Sequence[Wording], other: Sequence[Wording]) -> list[ProtocolDifference]:
    """Find the questions that both runs asked with images, and not with the same."""
    pairs = [(one, two) for one, two in _same_requests(baseline, other) if one.images]
    differing = [(one, two) for one, two in pairs if two.images and one.images != two.images]
    if not differing:
        return []
    one, two = differing[0]
    what = f"images, in {len(differing):,} of {len(pairs):,} (id {one.id})"
    return [ProtocolDifference(what, str(one.images), str(two.images))]


def _same_requests(baseline: Sequence[Wording], other: Sequence[Wording]) -> list[tuple[Wording, Wording]]:
    by_request = {(wording.id, wording.rotation): wording for wording in baseline}
    return [(twin, wording) for wording in other if (twin := by_request.get((wording.id, wording.rotation)))]


def _excerpt(text: str, start: int) -> str:
    before = "..." if start else ""
    after = "..." if len(text) > start + _EXCERPT else ""
    return f"{before}{text[start : start + _EXCERPT]}{after}"


def _spaced(text: str | None) -> str:
    return " ".join((text or "").split())
