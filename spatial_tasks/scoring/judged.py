"""Scores from stored judgements. A score is given only if the judge has answered for every reply that needs it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from spatial_metrics import grade
from spatial_tasks.record import Judgement, Record


class Use(NamedTuple):
    metric: str
    is_needed: Callable[[Record], bool]
    score: Callable[[Record, Judgement | None], float]


def _with_reading(record: Record, judgement: Judgement | None) -> float:
    return grade(predicted=judgement.value, gold=record.gold, grading=record.grading) if judgement else record.score


def _with_grade(record: Record, judgement: Judgement | None) -> float:
    by_rules = record.scores["official_score"]
    return (by_rules + float(judgement.value or 0)) / 2 if judgement else by_rules


def _is_open(record: Record) -> bool:
    return record.raw.get("question_type") == "open-ended" and not record.failed and bool(record.response.strip())


def _may_have_answer(record: Record) -> bool:
    """Tell whether a judge should read a reply. In one that was cut off, it could only find a passing thought."""
    return record.unread and not record.truncated and bool(record.response.strip())


USES = {
    "reading": Use("judged_score", _may_have_answer, _with_reading),
    "grade": Use("rule_and_judge_score", _is_open, _with_grade),
}


def is_graded_by_a_judge(record: Record) -> bool:
    """Tell whether the authors of a Record's benchmark have a judge grade its open questions."""
    return record.benchmark == "spatialscore_2026"


def judgement_of(record: Record, use: str) -> Judgement | None:
    """Return the Record's judgement for this use, or None if there is none or the judge failed."""
    judgement = (record.judgements or {}).get(use)
    return judgement if judgement and judgement.error is None else None


def judgements_for(records: Sequence[Record], use: str) -> list[Judgement]:
    """Return the Records' judgements for this use, including those on which the judge failed."""
    return [record.judgements[use] for record in records if record.judgements and use in record.judgements]


def judges_of(judgements: Sequence[Judgement]) -> str:
    return " and ".join(dict.fromkeys(judgement.judge for judgement in judgements))


def uses_in(records: Sequence[Record]) -> list[str]:
    found = {use for record in records for use in record.judgements or ()}
    return [use for use in USES if use in found]


def unjudged(records: Sequence[Record], use: str) -> list[Record]:
    return [record for record in records if USES[use].is_needed(record) and not judgement_of(record, use)]


def with_judged_scores(records: Sequence[Record], uses: Sequence[str] = ()) -> list[Record]:
    result = list(records)
    for use in dict.fromkeys([*uses_in(records), *uses]):
        metric, is_needed, score = USES[use]
        is_whole = not unjudged(records, use)
        for number, record in enumerate(result):
            others = {name: value for name, value in record.other_scores.items() if name != metric}
            if is_whole:
                others[metric] = score(record, judgement_of(record, use) if is_needed(record) else None)
            result[number] = record.model_copy(update={"other_scores": others})
    return result
