"""Choose which runs `compare` sets against each other, so that like meets like."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.study import notes
from spatial_tasks.study.comparison import Comparison, Pair, compared, overlap_of
from spatial_tasks.study.differences import shared_ids
from spatial_tasks.study.entries import Entry, are_alike, are_one_task_of_the_host, entries_of, grouped, runs_outside
from spatial_tasks.study.notes import Note
from spatial_tasks.study.results import Results, names_of, superseded
from spatial_tasks.study.scored_run import ScoredRun

_LEAST_ALIKE = 0.9


class Comparisons(NamedTuple):
    comparisons: list[Comparison]
    left_out: list[Note]


def compare(
    results: Results,
    sides: Sequence[Sequence[ScoredRun]] = (),
    *,
    metric: str = "score",
    intersect: bool = False,
    all_pairs: bool = False,
) -> Comparisons:
    """Compare each task's models with its first, or with each other.

    `sides` are the runs to use, in order, and no two sides are pooled. With none, the study's own entries are used.
    """
    runs = [run for side in sides for run in side] or results.runs
    if len(runs) < 2:
        raise SpatialTasksError(f"There is only one run here ({runs[0].name}). Give at least two.")
    entries = [entry for side in sides for entry in entries_of(side)] or results.entries
    pairs, left_out = _pairs_to_test(results, entries, runs, all_pairs=all_pairs, is_in_sides=bool(sides))

    having = [pair for pair in pairs if all(metric in entry.metrics for entry in pair)]
    if not having:
        for entry in pairs[0]:
            entry.check_metric(metric)
    if lacking := dict.fromkeys(pair.other.source.task for pair in pairs if pair not in having):
        left_out.append(notes.LackTheMetric(tuple(lacking), metric))

    apart = [pair for pair in having if _share_no_test_seed(pair)]
    if len(apart) == len(having):
        raise _on_other_test_seeds(apart[0])
    for task, own in grouped(apart, lambda pair: pair.other.source.task).items():
        left_out.append(notes.NoSharedTestSeed(task, tuple((pair.baseline.name, pair.other.name) for pair in own)))

    pairs = [pair.turned() for pair in having if pair not in apart]
    for pair in pairs:
        _check_can_be_paired(results, pair, metric, intersect=intersect)
    return Comparisons([paired.result for paired in compared(results, pairs, metric, intersect=intersect)], left_out)


def _pairs_to_test(
    results: Results, entries: Sequence[Entry], runs: Sequence[ScoredRun], *, all_pairs: bool, is_in_sides: bool
) -> tuple[list[Pair], list[Note]]:
    entries, trials = _without_trials(_renamed(results, entries))
    pairs = _between_models(results, entries, all_pairs=all_pairs, is_in_sides=is_in_sides)
    if len({entry.source.task for entry in entries}) == len(entries):  # No task has a second model.
        for own in grouped(runs, lambda run: run.source.task).values():
            pairs += _with_the_first(_renamed(results, _parts_of_one_model(own)), all_pairs=all_pairs)
    if not pairs and len(entries) == 1:
        pairs = _with_the_first([Entry.alone(run) for run in runs], all_pairs=all_pairs)
    if not pairs:
        tasks = dict.fromkeys(entry.source.task for entry in entries)
        raise SpatialTasksError(
            f"No two of these runs answer the same task ({some(tasks)}). Add another model's runs, or use `table`."
        )

    paired = [entry for pair in pairs for entry in pair]
    left_out = superseded(runs_outside([*entries, *trials, *paired], runs))
    if trials:
        left_out.append(notes.TrialsLeftOut(names_of(trials)))
    paired_runs = {run for entry in paired for run in entry.runs}
    if alone := [entry for entry in entries if paired_runs.isdisjoint(entry.runs)]:
        left_out.append(notes.NothingToCompare(names_of(alone)))
    return pairs, left_out


def _renamed(results: Results, entries: Sequence[Entry]) -> list[Entry]:
    """Call an entry by its runs' names if it is only part of a row of the table, or if the user named its one run."""
    rows = {entry.runs for entry in results.entries}
    return [
        entry
        if entry.runs in rows and entry.first_run.name != entry.source.given
        else replace(entry, name=some(run.name for run in entry.runs))
        for entry in entries
    ]


def _without_trials(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Set a task's trials aside if it has two longer runs to compare."""
    longer = Counter(entry.source.task for entry in entries if not entry.source.is_trial)
    trials = [entry for entry in entries if entry.source.is_trial and longer[entry.source.task] > 1]
    return [entry for entry in entries if entry not in trials], trials


def _parts_of_one_model(runs: Sequence[ScoredRun]) -> list[Entry]:
    """Split a model's runs of a task by the path that they were given in, or else by their sampling seeds."""
    by_path = _entries_of_each(grouped(runs, lambda run: run.source.argument).values())
    if len(by_path) > 1 and not _share_no_test_seed(Pair(*by_path[:2])):
        return by_path
    kept = [run for entry in entries_of(runs) for run in entry.runs]
    return _entries_of_each(grouped(kept, lambda run: run.source.seed).values())


def _entries_of_each(groups: Iterable[Sequence[ScoredRun]]) -> list[Entry]:
    return [entry for runs in groups for entry in entries_of(runs)]


def _with_the_first(entries: Sequence[Entry], *, all_pairs: bool) -> list[Pair]:
    """Pair each entry with the first that shares a test seed with it, or with every other."""
    if all_pairs:
        return [Pair(*pair) for pair in combinations(entries, 2)]
    pairs = []
    for number, other in enumerate(entries[1:], start=1):
        earlier = [Pair(baseline, other) for baseline in entries[:number]]
        pairs.append(next((pair for pair in earlier if not _share_no_test_seed(pair)), earlier[0]))
    return pairs


def _between_models(results: Results, entries: Sequence[Entry], *, all_pairs: bool, is_in_sides: bool) -> list[Pair]:
    if len(entries) == 2:
        return [Pair(*entries)]
    pairs = []
    for group in grouped(entries, lambda entry: entry.source.task).values():
        pairs += _with_the_first(group, all_pairs=all_pairs)
        for entry in (entry for entry in group if not entry.has_own_scale):
            twins = [plain for plain in entries if results.are_twins(entry, plain)]
            if twins:
                pairs.append(Pair(twins[0], entry))
    # What is left over meets the first entry, if it is on the same scale or the user named it by itself.
    first, paired = entries[0], {entry for pair in pairs for entry in pair}
    per_path = Counter(entry.source.label if is_in_sides else entry.source.argument for entry in entries)
    for entry in entries[1:]:
        is_named_alone = per_path[entry.source.label if is_in_sides else entry.source.argument] == 1
        is_comparable = _benchmark_of(entry) == _benchmark_of(first) and (is_named_alone or entry.scale == first.scale)
        if entry not in paired and is_comparable:
            pairs.append(Pair(first, entry))
    return pairs


def _benchmark_of(entry: Entry) -> str:
    return entry.source.first.benchmark if entry.first_run.is_ours else entry.source.task


def _share_no_test_seed(pair: Pair) -> bool:
    one, two = (set(entry.test_seeds) for entry in pair)
    return bool(one and two) and one.isdisjoint(two)


def _on_other_test_seeds(pair: Pair) -> SpatialTasksError:
    seeds = "; ".join(f"{entry.name} has test seed {some(entry.test_seeds)}" for entry in pair)
    return SpatialTasksError(
        f"{pair.baseline.name} and {pair.other.name} share no test seed of {pair.other.source.task} ({seeds}), so they "
        "cannot be compared. Run both with the same SPATIAL_TASKS_SEED."
    )


def _check_can_be_paired(results: Results, pair: Pair, metric: str, *, intersect: bool) -> None:
    baseline, other = pair
    is_asked_both_ways = are_one_task_of_the_host(baseline.source.first, other.source.first)
    if _benchmark_of(baseline) != _benchmark_of(other) and not is_asked_both_ways:
        raise SpatialTasksError(
            f"{baseline.name} answers {baseline.source.task}, and {other.name} answers {other.source.task}. "
            "Compare runs of one benchmark: give --task, or the runs' own files."
        )
    if baseline.source.first.weighting != other.source.first.weighting and not intersect:
        raise SpatialTasksError(
            f"{baseline.name} and {other.name} weight the categories of {other.source.task} differently, so their "
            "scores cannot be compared. Give the host's own logs of both, or evaluate both with one task file. With "
            "--intersect, both get the weights of the second."
        )
    if is_asked_both_ways:
        _check_ids_agree(baseline, other)
    overlap = overlap_of(results, pair, metric, intersect=intersect)
    if not overlap.ids:
        raise SpatialTasksError(f"{baseline.name} and {other.name} have no question in common. Check the files.")
    if intersect or not overlap.intersects:
        return
    shared = {id_ for seed in overlap.test_seeds for id_ in shared_ids(baseline, other, seed)}
    lacks = []
    for entry, partner in ((baseline, other), (other, baseline)):
        own = entry.on_test_seeds(overlap.test_seeds).questions
        if ids := [id_ for id_ in own if id_ not in shared]:
            share = f"{len(ids):,} of the {len(own):,} questions of {entry.name}"
            lacks.append(f"{share} are not in {partner.name} (first: {some(ids, 3)})")
    raise SpatialTasksError(
        f"Cannot pair these runs of {other.source.task}: {'; '.join(lacks)}. Finish both, or compare the "
        f"{len(overlap.ids):,} shared questions with --intersect. To join a run's shards or retries, give the folder "
        "that holds them all."
    )


def _check_ids_agree(one: Entry, two: Entry) -> None:
    """A host's log without ids has its rows' numbers instead, and some of those may be other questions' ids."""
    ids = one.questions.keys() & two.questions.keys()
    alike = sum(are_alike(one.questions[id_], two.questions[id_], in_any_weighting=True) for id_ in ids)
    if alike <= _LEAST_ALIKE * len(ids):
        raise SpatialTasksError(
            f"The runs of {one.source.task} and {two.source.task} do not give their questions the same ids, so they "
            "cannot be paired. `score` shows `score` and `official_score` for each."
        )
