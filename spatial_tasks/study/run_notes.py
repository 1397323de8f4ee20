"""What a reader of one run's scores must know. A benchmark, a condition or a log words its own part of that."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from spatial_metrics.uncertainty import Estimate
from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE
from spatial_tasks.conditions import get_condition
from spatial_tasks.logs.runs import media_departures
from spatial_tasks.options import ADDED_TEXTS
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.scoring.aggregation import estimates, weighting_of
from spatial_tasks.scoring.judged import USES, judgements_for, judges_of, unjudged, uses_in
from spatial_tasks.study import notes
from spatial_tasks.study.notes import Note
from spatial_tasks.study.published import comparable_metric, published

_LARGE_GAP = 0.03


def about_the_replies(records: Sequence[Record]) -> list[Note]:
    found: list[Note] = []
    if lacking := lacking_a_rotation(records):
        found.append(notes.LackARotation(lacking, len({record.id for record in records})))
    if failed := sum(record.failed for record in records):
        found.append(notes.FailedRequests(failed, len(records)))
    if truncation := truncation_of(records):
        found.append(truncation)
    return found


def lacking_a_rotation(records: Sequence[Record]) -> int:
    counts = Counter((record.id, record.repeat, record.rotations) for record in records if record.rotations > 1)
    return len({id_ for (id_, _, rotations), count in counts.items() if count < rotations})


def truncation_of(records: Sequence[Record]) -> notes.Truncation | None:
    if not (cut := [record for record in records if record.truncated]):
        return None
    run, unread = records[0].run or RunInfo(), [record for record in cut if record.unread]
    return notes.Truncation(
        count=len(cut),
        replies=len(records),
        unread=len(unread),
        credited=sum(bool(record.official_score) for record in unread),
        limit=run.generation.get("max_new_tokens"),
        host=run.host,
    )


def about_the_protocol(records: Sequence[Record]) -> list[Note]:
    found: list[Note] = []
    first = records[0]
    if (repeats := max(record.repeats for record in records)) > 1:
        found.append(notes.Repeated(repeats))
    if added := tuple(name for name in ADDED_TEXTS if name in first.settings):
        found.append(notes.AddedTexts(added))
    if published(first.task) and (departures := media_departures(first)):
        found.append(notes.UnlikePublished(departures))
    if first.left_out:
        found.append(notes.NotAsked(first.left_out, first.task_size))
    return found


def about_the_weights(first: Record, metrics: Container[str], shown: str = "score") -> list[notes.Weighted]:
    """Note how the metric that is `shown` is weighted, and the authors' and the host's if they are among `metrics`."""
    names = dict.fromkeys([shown, *(name for name in ("official_score", HOST_SCORE) if name in metrics)])
    by_metric = {name: weighting_of(first, name) for name in names}
    return [notes.Weighted(tuple(by_metric.items()))] if any(by_metric.values()) else []


def about_the_score(
    records: Sequence[Record], scores: Mapping[str, Estimate], baselines: Mapping[str, float]
) -> list[Note]:
    found = _disagreement(records, scores)
    if credited := sum(record.unread and bool(record.official_score) for record in records):
        found.append(notes.CreditForNoAnswer(credited))
    if records[0].data_revision.startswith("unverified"):
        found.append(notes.UnverifiedData())
    lowest, _ = scores["score"].ci95 or (0, 1)
    for name, words in get_condition(records[0].condition).baselines_to_beat.items():
        if name in baselines and lowest <= baselines[name]:
            return [*found, notes.NotAboveBaseline(words)]
    return found


def about_the_judge(records: Sequence[Record]) -> list[Note]:
    found: list[Note] = []
    for use in uses_in(records):
        judgements, metric = judgements_for(records, use), USES[use].metric
        if lacking := unjudged(records, use):
            first_error = next((judgement.error for judgement in judgements if judgement.error), None)
            found.append(notes.NotJudged(metric, judges_of(judgements), len(lacking), first_error))
        else:
            found.append(notes.Judged(metric, judges_of(judgements), len(judgements)))
    return found


def about_an_export(records: Sequence[Record], *, is_probe: bool) -> list[Note]:
    run = records[0].run
    if not (run and run.portable):
        return []
    found: list[Note] = [notes.DeliveryUnchecked(run.host, is_probe)]
    if empty := sum(not record.response for record in records):
        found.append(notes.EmptyReplies(empty))
    return found


def _disagreement(records: Sequence[Record], scores: Mapping[str, Estimate]) -> list[Note]:
    """Note how the authors' or the host's scorer differs from ours, where it does by much."""
    metric = comparable_metric(scores.keys() - {USES["grade"].metric})
    has_other_weights = weighting_of(records[0], metric) != records[0].weighting
    if has_other_weights:  # What the weights add to the gap says nothing of the scorers.
        scores = estimates(records, weighted_as="score")
    gap = scores[metric].mean - scores["score"].mean
    if abs(gap) < _LARGE_GAP:
        return []
    higher = [record for record in records if record.scores[metric] > record.score]
    lower = [record for record in records if record.scores[metric] < record.score]
    along, against = (higher, lower) if gap > 0 else (lower, higher)
    example = min(along, key=lambda record: (len(record.response), record.id))
    numbers = sum(record.kind in ("count", "number", "length") for record in along)
    return [
        notes.ScorersDisagree(
            metric, gap, len(along), len(against), numbers, example.response, example.id, has_other_weights
        )
    ]
