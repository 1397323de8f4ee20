"""Each model's score under each check for shortcuts, and what is left there of its gain over a baseline model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.checks.defects import clean_ids
from spatial_tasks.conditions import all_conditions
from spatial_tasks.conditions.time.one_frame import OneFrame
from spatial_tasks.conditions.time.shuffled import Shuffled
from spatial_tasks.conditions.twin import Twin
from spatial_tasks.study.cells import Cell
from spatial_tasks.study.comparison import Pair, compared
from spatial_tasks.study.differences import Difference
from spatial_tasks.study.entries import Entry, grouped
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.results import Results
from spatial_tasks.study.scored_run import ScoredRun

PLAIN, CLEAN, WITHOUT_LEAKS = "Plain", "Clean", "Without leaks"
CONDITIONS = {condition.check_title: name for name, condition in all_conditions().items() if condition.check_title}
"""The conditions that are checks, by their titles."""
OF_TIME = (OneFrame.check_title, Shuffled.check_title)
"""The checks that ask only the questions about a video. Each is set against the plain task on those."""
_MOST_OPTIONS = 12


@dataclass(frozen=True)
class Check:
    cell: Cell
    best_baseline: str
    its_score: float
    gain: Difference | None
    """Over the baseline model."""
    unasked: int
    """How many questions the condition cannot ask."""
    plain_score: float | None
    """The model's score with no condition on the questions that it does ask, if it leaves some out."""
    change: Difference | None = None
    """For a check `OF_TIME`, its score less that of the plain task, on the questions that both answered."""


Checks = dict[str, Check | None]
"""By title. None where the model has no such run, or no question is left."""
_ByCondition = Mapping[str | None, Entry]


def shortcut_checks(results: Results, task: str, baseline: str, leaked: Collection[str] | None) -> dict[str, Checks]:
    """Return the checks of each model on a plain task. Each is a ranking, so its p-values are those of a table."""
    entries = [entry for entry in results.entries if entry.source.first.plain_task == task]
    by_model = grouped(entries, lambda entry: results.twins.get(entry, entry).source.label)
    models = {model: {entry.source.first.condition: entry for entry in own} for model, own in by_model.items()}
    plain = results.rankings().get(task)
    rankings = {
        PLAIN: plain,
        CLEAN: _without(plain, _flawed(plain)) if plain else None,
        WITHOUT_LEAKS: _without(plain, leaked) if plain and leaked is not None else None,
    }
    has_video = any(map(_has_video, entries))
    has_twins = any(get_benchmark(entry.source.first.benchmark).has_twins for entry in entries)
    for title, condition in CONDITIONS.items():
        if (title in OF_TIME and not has_video) or (title == Twin.check_title and not has_twins):
            continue
        columns = (entry.column for entry in entries if entry.source.first.condition == condition)
        rankings[title] = next((results.rankings()[column] for column in columns), None)
    changes = _changes(results, entries)
    found = {}
    for model, own in models.items():
        theirs = models.get(baseline, {}) if model != baseline else {}
        found[model] = {
            title: _check(ranking, CONDITIONS.get(title), own, theirs, changes) for title, ranking in rankings.items()
        }
    return {model: checks for model, checks in found.items() if any(checks.values())}


def _has_video(entry: Entry) -> bool:
    first = entry.source.first
    has_ready_made_frames = get_benchmark(first.benchmark).has_ready_made_frames
    return "frames" in first.settings or any(map(has_ready_made_frames, entry.questions.values()))


def _is_of_time(entry: Entry) -> bool:
    return entry.source.condition.check_title in OF_TIME


def _changes(results: Results, entries: Sequence[Entry]) -> dict[ScoredRun, Difference]:
    """Test each check of time against its twin, without the failed requests, which would look like a loss."""
    pairs = [Pair(results.twins[entry], entry) for entry in entries if _is_of_time(entry) and entry in results.twins]
    tests = compared(results, pairs, intersect=True)
    return {run: paired.result for paired in tests for run in paired.other.runs}


def _flawed(ranking: Ranking) -> set[str]:
    """Return the ids that --clean leaves out, which it seeks within each test."""
    tests = {}
    for entry in sorted(ranking.whole.values(), key=lambda entry: len(entry.questions)):
        tests.update(entry.tests)
    return {id_ for questions in tests.values() for id_ in questions.keys() - clean_ids(questions.values())}


def _without(ranking: Ranking, ids: Collection[str]) -> Ranking | None:
    if not ids:
        return ranking
    entries = [entry.without(ids) for entry in ranking.whole.values()]
    entries = [entry for entry in entries if entry.questions]
    return Ranking(ranking.task, entries, ranking.metric) if entries else None


def _check(
    ranking: Ranking | None,
    condition: str | None,
    own: _ByCondition,
    theirs: _ByCondition,
    changes: Mapping[ScoredRun, Difference],
) -> Check | None:
    if not ranking or condition not in own or own[condition].row not in ranking.entries:
        return None
    row = own[condition].row
    entry = ranking.entries[row]
    name, score = max(entry.baselines.items(), key=lambda baseline: baseline[1])
    unasked = sum(sum(runs[0].source.first.left_out.values()) for runs in entry.runs_by_test.values())
    return Check(
        cell=ranking.column[row],
        best_baseline=name,
        its_score=score,
        gain=ranking.test(theirs[condition].row, row) if condition in theirs else None,
        unasked=unasked,
        plain_score=_score_on(own.get(None), entry.questions.keys()) if unasked else None,
        change=next((changes[run] for run in entry.runs if run in changes), None),
    )


def _score_on(entry: Entry | None, ids: Collection[str]) -> float | None:
    if entry is None or not entry.questions.keys() >= set(ids):
        return None
    return entry.mean("score", ids)


@dataclass(frozen=True)
class OptionShares:
    """How often each option is the gold, and how often each run picks it."""

    golds: dict[str, float]
    picks: dict[ScoredRun, dict[str, float]]


def option_shares(entry: Entry, runs: Sequence[ScoredRun]) -> OptionShares | None:
    """Return None where there are no options, or where they are their own labels and differ between questions."""
    golds = Counter(str(question.gold) for question in entry.questions.values() if question.options)
    labels = sorted(set(golds).union(*(run.picks for run in runs)))
    if not golds or len(labels) > _MOST_OPTIONS:
        return None

    def shares(counts: Counter[str]) -> dict[str, float]:
        return {label: counts[label] / counts.total() for label in labels}

    return OptionShares(shares(golds), {run: shares(run.picks) for run in runs if run.picks})
