"""The one scoring path: a reply becomes a Record."""

from typing import Any

from spatial_metrics import READER_VERSION, Reading, grade, read_answer
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, Record, fields_of
from spatial_tasks.secrets import redact

AGENT_FAILED = "[SPATIAL_AGENT_REQUEST_FAILED"
FAILED = "[SPATIAL_TASKS_REQUEST_FAILED"
DAMAGED = "[SPATIAL_TASKS_REPLY_DAMAGED"
UNOPENED = "[SPATIAL_TASKS_IMAGES_UNOPENED"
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
    UNOPENED,
)


def as_text(content: object) -> str:
    """Join a list of parts, and replace half of a surrogate pair, which no UTF-8 file can hold."""
    if isinstance(content, list | tuple):
        texts = (part.get("text") if isinstance(part, dict) else part for part in content)
        content = "".join(text for text in texts if isinstance(text, str))
    return str(content).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_failure(reply: str) -> bool:
    return reply.lstrip().startswith(_FAILURE_MARKS)


def is_unasked(reply: str) -> bool:
    """Tell whether this stands for a request that was never made, or was made without its images."""
    return is_failure(reply) and ("[LMMS_EVAL_BUDGET_EXCEEDED" in reply or reply.startswith(UNOPENED))


def needs_asking_again(reply: str, truncated: bool | None) -> bool:
    """Tell whether a request failed, or got an empty reply that the token limit does not explain."""
    return is_failure(reply) or not (reply.strip() or truncated)


def score_reply(item: Item, reply: str, origin: Origin, **details: Any) -> Record:
    """Read and grade a reply. `details` are fields of `Details`."""
    item = get_benchmark(origin.benchmark).marked(item, reply)
    outcome = _outcome(item, reply, origin.benchmark, details.get("truncated"))
    return Record(**fields_of(item, Item), **fields_of(origin, Origin), **details, **outcome)


def rescored(record: Record) -> Record:
    """Score a Record again, unless this version of the reader scored it and no judge has added to that."""
    has_only_released_scores = record.other_scores.keys() == set(get_benchmark(record.benchmark).other_scores)
    if (record.reader_version == READER_VERSION and has_only_released_scores) or not _can_be_read(record):
        return record
    outcome = _outcome(record, record.response, record.benchmark, record.truncated)
    if record.reader_version and outcome["score"] != record.score:  # An edited Record's old score is of other text.
        outcome["first_score"] = record.score
    return record.model_copy(update=outcome)


def _can_be_read(item: Item) -> bool:
    """Tell whether the reader takes a question. An earlier one took a misspelt unit, and its reading is then kept."""
    try:
        read_answer("", item.kind, item.options, item.unit)
    except ValueError:
        return False
    return True


def _outcome(item: Item, reply: str, benchmark_name: str, truncated: bool | None) -> dict[str, Any]:
    benchmark = get_benchmark(benchmark_name)
    released, failed = benchmark.released_scores(item, reply), is_failure(reply)
    has_reply = not failed and bool(reply.strip())
    score = benchmark.given_score(item) if has_reply else None
    if failed:
        reply = redact(reply)  # An endpoint's error may quote the key.
        reading = Reading(None, "failed", (0, 0))
    elif score is not None:
        reading = Reading(reply.strip()[:80], "marked_by_the_host", (0, 0))
    else:
        reading = read_answer(reply, item.kind, item.options, item.unit, item.question, truncated=bool(truncated))
    if not has_reply:  # Some released scorers would give credit even for these.
        released = dict.fromkeys(released, 0.0)
    if score is None:
        score = grade(predicted=reading.value, gold=item.gold, grading=item.grading)
    official = released.pop("official_score", None if benchmark.is_marked_by_a_host else score)
    scores = {"score": score, "official_score": official, "other_scores": released}
    return {"response": reply, "reading": reading, "reader_version": READER_VERSION, "failed": failed, **scores}
