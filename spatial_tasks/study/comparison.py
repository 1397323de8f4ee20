"""Whether one entry is really better than another, question by question."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import Field

from spatial_metrics.weights import weighted_mean
from spatial_tasks.run_key import OUR_MAX_PIXELS, SEEDS, shown_name
from spatial_tasks.scoring.aggregation import weighting_of
from spatial_tasks.study import differences, notes
from spatial_tasks.study.agent_cost import AgentCost
from spatial_tasks.study.cells import MUCH_UNREAD
from spatial_tasks.study.differences import TIE, ByCategory, Difference, PairedQuestions
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.gaps import GapSplit, gap_split
from spatial_tasks.study.notes import Note
from spatial_tasks.study.protocol import ProtocolDifference, Wording, image_differences, pooled, prompt_differences
from spatial_tasks.study.protocol import differences as setting_differences
from spatial_tasks.study.published import comparable_metric
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.results import Results
from spatial_tasks.study.run_notes import about_the_weights
from spatial_tasks.study.twins import is_backbone


class Comparison(Difference, frozen=True, arbitrary_types_allowed=True):
    """With its notes in words, its `model_dump()` is what `spatial-tasks compare --json` prints for a pair of runs."""

    baseline: str
    run: str
    task: str
    subset: str | None = None
    """How the questions were chosen, if they are a subset of the task."""
    metric: str
    is_gain_from_vision: bool
    is_gain_from_agent: bool
    best_constant: float | None
    """What the best constant answers get in the metric, on the same questions."""
    agent: dict[str, AgentCost | None]
    """That of "baseline" and that of "run"."""
    protocol: list[ProtocolDifference]
    settings: list[ProtocolDifference]
    """Those of `protocol` that the user chose and that can change a reply, such as the frames or the temperature."""
    differs_in: list[str] = Field(exclude=True)
    """The names of the settings in `protocol`, and "prompt" or "images"."""
    gap: GapSplit | None = None
    """For two runs that may be of one model."""
    breakdowns: ByCategory
    gained: list[str]
    lost: list[str]
    notes: list[Note] = Field(exclude=True)
    files: dict[str, list[str]]
    """Those of "baseline" and those of "run"."""

    @property
    def is_below_constant(self) -> bool:
        return _is_below(self, self.best_constant)


class Pair(NamedTuple):
    baseline: Entry
    other: Entry

    def turned(self) -> "Pair":
        """Return it so that a difference is sighted less blind, or an agent less its backbone."""
        baseline, other = self
        loses_images = baseline.source.condition.shows_images and not other.source.condition.shows_images
        return Pair(other, baseline) if loses_images or is_backbone(other, baseline) else self


class Paired(NamedTuple):
    """Two entries with only the test seeds that they are paired on, and their comparison."""

    baseline: Entry
    other: Entry
    overlap: PairedQuestions
    result: Comparison

    @property
    def intersects(self) -> bool:
        return self.overlap.intersects


class _InRanking(NamedTuple):
    """Where a pair stands in its task's ranking."""

    ranking: Ranking
    baseline: str
    other: str


def overlap_of(results: Results, pair: Pair, metric: str, *, intersect: bool = False) -> PairedQuestions:
    rows = _rows_of(results, pair, metric)
    if rows and not intersect:
        return rows.ranking.overlap(rows.baseline, rows.other)
    return differences.overlap(*pair, intersect=intersect)


def compared(
    results: Results, pairs: Sequence[Pair], metric: str = "score", *, intersect: bool = False
) -> list[Paired]:
    """Compare each pair that has a question in common.

    A pair that its task's ranking tests gets that test. Any other, such as two seeds of one model, joins the family.
    """
    turned = [pair.turned() for pair in pairs]
    overlaps = {pair: overlap_of(results, pair, metric, intersect=intersect) for pair in turned}
    overlaps = {pair: overlap for pair, overlap in overlaps.items() if overlap.ids}
    found = {}
    for task in dict.fromkeys(pair.other.column for pair in overlaps):
        own = {pair: overlap for pair, overlap in overlaps.items() if pair.other.column == task}
        tests, family_size = _tests(results, task, own, metric)
        for pair, overlap in own.items():
            found[pair] = _paired(results, pair, overlap, tests[pair], metric, family_size)
    return [found[pair] for pair in overlaps]


def against_the_leader(results: Results, ranking: Ranking) -> list[Paired]:
    """Compare each row with the leader that decided whether it is among the best, or else with the first row."""
    first, *others = ranking.column
    pairs = [Pair(ranking.whole[row], ranking.whole[ranking.column[row].against or first]) for row in others]
    return compared(results, pairs, ranking.metric)


def gains_from_vision(results: Results, ranking: Ranking) -> list[Paired]:
    """Compare each blind row with its twin, the best of those first."""
    blind = [entry for entry in ranking.whole.values() if not entry.source.condition.shows_images]
    order = [ranking.whole[row] for row in ranking.column]
    pairs = [Pair(entry, twin) for twin in order for entry in blind if results.twins.get(entry) is twin]
    return compared(results, pairs, ranking.metric)


def _rows_of(results: Results, pair: Pair, metric: str) -> _InRanking | None:
    if not (ranking := results.rankings(metric).get(pair.other.column)):
        return None
    baseline, other = map(ranking.row_of, pair)
    if baseline is None or other is None or baseline == other:
        return None
    return _InRanking(ranking, baseline, other)


def _tests(
    results: Results, task: str, overlaps: dict[Pair, PairedQuestions], metric: str
) -> tuple[dict[Pair, Difference], int]:
    """Return each pair's test, and how many tests the task's family then has."""
    ranking = results.rankings(metric).get(task)
    family: dict[Hashable, Difference] = {}
    if ranking:
        family = {frozenset(rows): test for rows, test in ranking.tests.items()}
    tests, further = {}, dict[Pair, Hashable]()
    for pair, overlap in overlaps.items():
        rows = _rows_of(results, pair, metric)
        if rows and (test := _test_of_the_ranking(rows, overlap)):
            tests[pair] = test
        else:
            further[pair] = frozenset([rows.baseline, rows.other]) if rows else pair
            family[further[pair]] = differences.difference(*pair, metric, overlap.ids)
    family = differences.adjusted(family)
    return tests | {pair: family[key] for pair, key in further.items()}, len(family)


def _test_of_the_ranking(rows: _InRanking, overlap: PairedQuestions) -> Difference | None:
    ranking, baseline, other = rows
    return ranking.test(baseline, other) if ranking.overlap(baseline, other).ids == overlap.ids else None


def _paired(
    results: Results, pair: Pair, overlap: PairedQuestions, test: Difference, metric: str, family_size: int
) -> Paired:
    baseline, other = (entry.on_test_seeds(overlap.test_seeds) for entry in pair)
    sides, ids = {"baseline": baseline, "run": other}, overlap.ids
    before, after = baseline.values(metric), other.values(metric)
    is_one_scale = baseline.scale == other.scale or not (baseline.has_own_scale or other.has_own_scale)
    constant = other.best_constant(metric, ids) if is_one_scale else None
    protocol, settings, differs_in = _protocol_differences(baseline, other)
    result = Comparison(
        **dict(test),
        baseline=baseline.name,
        run=other.name,
        task=other.source.task,
        subset=other.first_run.summary.subset,
        metric=metric,
        is_gain_from_vision=not baseline.source.condition.shows_images and results.are_twins(baseline, other),
        is_gain_from_agent=is_backbone(baseline, other),
        best_constant=constant,
        agent={side: entry.first_run.summary.agent for side, entry in sides.items()},
        protocol=protocol,
        settings=settings,
        differs_in=differs_in,
        gap=gap_split(baseline, other, metric, ids),
        breakdowns=differences.by_category(baseline, other, metric, ids, pairs=family_size),
        gained=[id_ for id_ in ids if after[id_] > before[id_] + TIE],
        lost=[id_ for id_ in ids if after[id_] < before[id_] - TIE],
        notes=[
            *_about_the_questions(pair, overlap),
            *_about_the_runs(baseline, overlap),
            *_about_the_runs(other, overlap),
            *_about_the_scores(pair, metric),
            *_doubts(pair, ids, test, metric, constant),
        ],
        files={side: [str(file) for run in entry.runs for file in run.source.files] for side, entry in sides.items()},
    )
    return Paired(baseline, other, overlap, result)


class _Unlike(NamedTuple):
    """The fields of a Comparison that say how its two runs were made differently."""

    protocol: list[ProtocolDifference]
    settings: list[ProtocolDifference]
    differs_in: list[str]


def _protocol_differences(baseline: Entry, other: Entry) -> _Unlike:
    first, second = (pooled([run.protocol for run in entry.runs]) for entry in (baseline, other))
    sources = baseline.source, other.source
    found, settings = [], []
    for difference in setting_differences(first, second):
        name = difference.what
        is_of_a_condition = baseline.source.task != other.source.task and any(
            source.condition_decides(name) for source in sources
        )
        if name == OUR_MAX_PIXELS and is_of_a_condition:  # A blind run has no size of image, not even the full one.
            continue
        found.append(replace(difference, what=shown_name(name, first | second)))
        if any(name in source.facets for source in sources) and name not in SEEDS and not is_of_a_condition:
            settings.append(found[-1])
    names = [one.what for one in found]
    wordings = _wordings(baseline), _wordings(other)
    for name, own in {"prompt": prompt_differences(*wordings), "images": image_differences(*wordings)}.items():
        if own:
            found += own
            names.append(name)
    return _Unlike(found, settings, names)


def _wordings(entry: Entry) -> list[Wording]:
    return [wording for runs in entry.runs_by_test.values() for wording in runs[0].wordings]


def _about_the_questions(pair: Pair, overlap: PairedQuestions) -> list[Note]:
    found: list[Note] = []
    records = [entry.source.first for entry in pair]
    lack_prompts = any(record.prompt is None for record in records)
    lack_settings = any(record.run is None for record in records)
    if lack_prompts or lack_settings:
        found.append(notes.Unrecorded(prompts=lack_prompts, generation=lack_settings))
    seeds = sorted({seed for entry in pair for seed in entry.test_seeds})
    if len(seeds) > 1:
        used = tuple(seed for seed in seeds if seed in overlap.test_seeds)
        found.append(notes.PairedOnTestSeeds(used, left_out=tuple(seed for seed in seeds if seed not in used)))
    n = len(overlap.ids)
    size = max(entry.on_test_seeds(overlap.test_seeds).expected for entry in pair)
    if subset := pair.other.source.subset:
        found.append(notes.ComparesSome(n, pair.other.source.first.task_size * len(overlap.test_seeds), subset.rule))
    elif n < size:
        found.append(notes.ComparesSome(n, size, subset_rule=None))
    return found


def _about_the_runs(entry: Entry, overlap: PairedQuestions) -> list[Note]:
    found: list[Note] = []
    seed_counts = sorted({len(runs) for runs in entry.runs_by_test.values()})
    if seed_counts != [1]:
        found.append(notes.MeanOfSeeds(entry.name, tuple(seed_counts)))
    if cost := entry.first_run.summary.agent:
        found.append(notes.AgentSpent(cost, entry.name))
    ids = entry.failed if overlap.intersects else entry.failed.intersection(overlap.ids)
    if failed := sum(run.failures[id_] for run in entry.runs for id_ in ids):
        found.append(notes.FailuresOfOneSide(entry.name, failed, are_left_out=overlap.intersects))
    if (unread := entry.unread_share(overlap.ids)) > MUCH_UNREAD:
        found.append(notes.LargelyUnread({notes.Named(entry.name, entry.source.task): unread}))
    return found


def _about_the_scores(pair: Pair, metric: str) -> list[Note]:
    found: list[Note] = []
    tasks = (pair.other.source.task,)
    if pair.baseline.has_own_scale != pair.other.has_own_scale:
        found.append(notes.OnOtherScales())
    first = pair.other.source.first
    if weighting_of(pair.baseline.source.first, metric) != weighting_of(first, metric):
        found.append(notes.GivenOtherWeights(pair.baseline.name, pair.other.name))
    found += about_the_weights(first, (), metric)
    if not pair.other.first_run.is_ours:
        found.append(notes.NotOurTasks(tasks, metric, is_weighted=bool(weighting_of(first, metric))))
    if pair.other.has_unknown_scenes:
        found.append(notes.ScenesUnknown(tasks))
    return found


def _doubts(pair: Pair, ids: Sequence[str], test: Difference, metric: str, constant: float | None) -> list[Note]:
    """Note where a difference may not mean what it seems to."""
    found: list[Note] = []
    if constant and _is_below(test, constant):
        found.append(notes.NeitherBeatsConstant(constant))
    theirs = comparable_metric(set(pair.baseline.metrics) & set(pair.other.metrics))
    if metric == "score" and theirs != metric and test.is_clear:
        before, after = pair.baseline.values(theirs), pair.other.values(theirs)
        gap = weighted_mean([after[id_] - before[id_] for id_ in ids], pair.other.weights(theirs, ids))
        if abs(gap) > TIE and (gap > 0) != (test.difference > 0):
            first = pair.other.source.first
            found.append(notes.OrderReversed(theirs, gap, weighting_of(first, theirs) != first.weighting))
    return found


def _is_below(test: Difference, constant: float | None) -> bool:
    return constant is not None and max(test.baseline_score, test.run_score) < constant + TIE
