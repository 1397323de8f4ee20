"""Choose which runs to compare, so that like meets like."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.study.comparison import Comparison, adjusted, benchmark_of, compare_pair, is_one_model
from spatial_tasks.study.entries import Entry, entries_of, warn_of_left_out
from spatial_tasks.study.scored_run import ScoredRun

Pair = tuple[Entry, Entry]
"""A baseline, and what is compared with it."""


def compare(
    runs: Sequence[ScoredRun], *, metric: str = "score", intersect: bool = False, all_pairs: bool = False
) -> list[Comparison]:
    """Compare runs of each task with its first, or with each other. All overall p-values are adjusted together."""
    if len(runs) < 2:
        raise SpatialTasksError(f"There is only one run here ({runs[0].name}). Give at least two.")
    pairs = _pairs(_entries(runs), all_pairs)
    having = [pair for pair in pairs if all(metric in entry.metrics for entry in pair)] or pairs
    if lacking := dict.fromkeys(pair[1].source.task for pair in pairs if pair not in having):
        warn(f"some runs of {some(lacking)} have no {metric}, and are not compared.")
    return adjusted([compare_pair(*pair, metric=metric, intersect=intersect) for pair in having])


def _entries(runs: Sequence[ScoredRun]) -> list[Entry]:
    """Pool the seeds that one path holds, unless nothing else would be left to compare them with."""
    entries, left_out = entries_of(runs, lambda source: source.argument)
    if len({entry.source.task for entry in entries}) == len(entries) and (left_out or len(entries) < len(runs)):
        seeds = [Entry.alone(run) for entry in entries for run in entry.runs]
        if len(seeds) < 2:
            return list(map(Entry.alone, runs))
        entries = seeds if len({entry.source.label for entry in entries}) == 1 else entries
    warn_of_left_out(left_out)
    longer = Counter(entry.source.task for entry in entries if not entry.source.is_trial)
    if trials := [entry for entry in entries if entry.source.is_trial and longer[entry.source.task] > 1]:
        warn(f"left out {some(f'{entry.runs[0].name} on {entry.source.task}' for entry in trials)}, as a trial.")
        entries = [entry for entry in entries if entry not in trials]
    names = [(entry.name, entry.source.task) for entry in entries]
    return [
        replace(entry, name=entry.runs[0].name if len(entry.runs) == 1 else some(run.name for run in entry.runs))
        if len(entry.runs) == 1 or names.count(name) > 1
        else entry
        for entry, name in zip(entries, names, strict=True)
    ]


def _pairs(entries: Sequence[Entry], all_pairs: bool) -> list[Pair]:
    if len(entries) == 2:
        return [(entries[0], entries[1])]
    by_task: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_task[entry.source.task].append(entry)
    pairs: list[Pair] = []
    for task, group in by_task.items():
        pairs += combinations(group, 2) if all_pairs else ((group[0], other) for other in group[1:])
        for entry in group if task != group[0].scale else ():  # A condition, which is set against the plain task.
            plain = [other for other in by_task.get(entry.scale, ()) if is_one_model(other.source, entry.source)]
            plain = [other for other in plain if other.source.label == entry.source.label] or plain[: len(plain) == 1]
            plain.sort(key=lambda other: other.source.seed != entry.source.seed)
            pairs += [(other, entry) for other in plain[:1]]
    paired, alone = {entry for pair in pairs for entry in pair}, []
    for entry in (entry for entry in entries[1:] if entry not in paired):
        is_named_alone = sum(other.source.argument == entry.source.argument for other in entries) == 1
        if benchmark_of(entry) == benchmark_of(entries[0]) and (is_named_alone or entry.scale == entries[0].scale):
            pairs.append((entries[0], entry))
        else:
            alone.append(f"{entry.name} on {entry.source.task}")
    if not pairs:
        raise SpatialTasksError(
            f"No two of these runs answer the same task ({some(by_task)}). Add another model's runs, or use `table`."
        )
    if not any(entries[0] in pair for pair in pairs):
        alone.insert(0, f"{entries[0].name} on {entries[0].source.task}")
    if alone:
        warn(f"there is nothing to compare with {some(alone)}.")
    return pairs
