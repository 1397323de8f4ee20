"""The one scoring path: a reply becomes a Record."""

import zlib
from typing import Any

from spatial_metrics import READER_VERSION, Reading, grade, read_answer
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


def as_text(content: object) -> str:
    """Join a list of parts, and replace half of a surrogate pair, which no UTF-8 file can hold."""
    if isinstance(content, list | tuple):
        texts = (part.get("text") if isinstance(part, dict) else part for part in content)
        content = "".join(text for text in texts if isinstance(text, str))
    return str(content).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_failure(reply: str) -> bool:
    return reply.lstrip().startswith(_FAILURE_MARKS)


def score_reply(item: Item, reply: str, origin: Origin, **details: Any) -> Record:
    """Read and grade a reply. `details` are fields of `Details`.

    A Record may be given as the item and as the origin, to score it again. Its reading and the released scorers' scores
    are then kept, if this version of the reader made them from the same reply and question.
    """
    benchmark, truncated = get_benchmark(origin.benchmark), bool(details.get("truncated"))
    asked = (reply, item.kind, item.options, item.unit, item.question)
    given = " ".join(map(str, (*asked, truncated, item.gold, item.grading, item.raw, item.categories)))
    checksum = f"{zlib.crc32(given.encode(errors='surrogatepass')):08x}"
    if failed := is_failure(reply):
        reply = redact(reply)  # An endpoint's error may quote the key.
        reading, released = Reading(None, "failed", (0, 0)), benchmark.released_scores(item, reply)
    elif isinstance(item, Record) and (item.reader_version, item.reading_checksum) == (READER_VERSION, checksum):
        reading = item.reading
        released = {name: item.scores[name] for name in ("official_score", *benchmark.other_scores)}
    else:
        reading, released = read_answer(*asked, truncated=truncated), benchmark.released_scores(item, reply)
    if failed or not reply.strip():  # Some released scorers would give credit even for these.
        released = dict.fromkeys(released, 0.0)
    score = grade(predicted=reading.value, gold=item.gold, grading=item.grading)
    return Record(
        **fields_of(item, Item),
        **fields_of(origin, Origin),
        **details,
        response=reply,
        reading=reading,
        reader_version=READER_VERSION,
        reading_checksum=checksum,
        failed=failed,
        score=score,
        official_score=released.pop("official_score", score),
        other_scores=released,
    )
