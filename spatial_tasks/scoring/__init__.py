"""The one scoring path: a reply becomes a Record."""

from typing import Any

from spatial_metrics import Reading, grade, read_answer
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, Record, fields_of
from spatial_tasks.secrets import redact

AGENT_FAILED = "[SPATIAL_AGENT_REQUEST_FAILED"
FAILED = "[SPATIAL_TASKS_REQUEST_FAILED"
DAMAGED = "[SPATIAL_TASKS_REPLY_DAMAGED"
# What stands in place of a reply that a host could not get, or did not store whole.
_FAILURE_MARKS = (
    "[LMMS_EVAL_REQUEST_FAILED",
    "[LMMS_EVAL_BUDGET_EXCEEDED",
    "Failed to obtain answer via API",
    "Failed to obtain answer: ",
    "[SAFETY_BLOCKED:",
    "[GENERATION_FAILED]",
    "[ERROR] ",
    "Error: can only concatenate str",  # lmms-eval's async_openai, for null content.
    FAILED,
    AGENT_FAILED,
    DAMAGED,
)


def is_failure(reply: str) -> bool:
    return reply.lstrip().startswith(_FAILURE_MARKS)


def score_reply(item: Item, reply: str, origin: Origin, *, truncated: bool | None = None, **extras: Any) -> Record:
    """Read and grade a reply. A Record may be given as the item and as the origin, to score it again."""
    released = get_benchmark(origin.benchmark).released_scores(item, reply)
    if failed := is_failure(reply):
        reply = redact(reply)  # An endpoint's error may quote the key.
        reading = Reading(None, "failed", (0, 0))
    else:
        reading = read_answer(reply, item.kind, item.options, item.unit, item.question, truncated=bool(truncated))
    if failed or not reply.strip():  # Some released scorers would give credit even for these.
        released = dict.fromkeys(released, 0.0)
    score = grade(predicted=reading.value, gold=item.gold, grading=item.grading)
    official = released.pop("official_score", score)
    return Record(
        **fields_of(item, Item),
        **fields_of(origin, Origin),
        **extras,
        truncated=truncated,
        response=reply,
        reading=reading,
        failed=failed,
        score=score,
        official_score=official,
        other_scores=released,
    )
