"""The one scoring path: a reply becomes a Record."""

from spatial_metrics import Reading, grade, read_answer
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, Record

# What the hosts put in place of a reply that they could not get.
_FAILURE_MARKS = (
    "[LMMS_EVAL_REQUEST_FAILED",
    "[LMMS_EVAL_BUDGET_EXCEEDED",
    "Failed to obtain answer via API",
)


def is_failure(reply: str) -> bool:
    return reply.lstrip().startswith(_FAILURE_MARKS)


def score_reply(item: Item, reply: str, origin: Origin) -> Record:
    """Read and grade a reply. A Record may be given as the item and as the origin, to score it again."""
    released = get_benchmark(origin.benchmark).released_scores(item, reply)
    if failed := is_failure(reply):
        reading, released = Reading(None, "failed", (0, 0)), dict.fromkeys(released, 0.0)
    else:
        reading = read_answer(reply, item.kind, options=item.options, unit=item.unit, question=item.question)
    score = grade(predicted=reading.value, gold=item.gold, grading=item.grading)
    return Record(
        **{name: getattr(item, name) for name in Item.model_fields},
        **{name: getattr(origin, name) for name in Origin.model_fields},
        response=reply,
        reading=reading,
        failed=failed,
        score=score,
        official_score=released.pop("official_score", score),
        other_scores=released,
    )
