"""Make questions of the rows of a host's log, for a benchmark that we have no task for. No benchmark is known here."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from spatial_metrics.golds import letter_of
from spatial_tasks.benchmarks.common import golds, guessing
from spatial_tasks.benchmarks.other import HOST_METRIC, HOST_SCORE, UNKNOWN_KIND
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.text import Row
from spatial_tasks.item import Item
from spatial_tasks.logs.folders import Log
from spatial_tasks.logs.host_figures import marks_of, reported_size
from spatial_tasks.logs.merging import Answer
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.replies import Reply
from spatial_tasks.record import Origin, RunInfo

# The usual names of fields in both hosts' data sets.
_GOLDS = ("gt_content", "ground_truth", "gt_answer", "gt", "gold", "answer")
_CATEGORIES = ("category", "question_type", "task", "sub_task", "subtask", "l2-category", "type", "source", "split")
_SCENES = ("scene_name", "scene_id", "video_id", "video", "video_path", "image_id", "image_path", "input_media")


def answers_in(logs: Sequence[Log]) -> list[list[Answer]]:
    """Read the logs of one model on one benchmark. Each reply comes with the question that its own row describes."""
    files = [read_replies(log.path) for log in logs]
    seen = len({(log.subtask, _id(reply)) for log, replies in zip(logs, files, strict=True) for reply in replies})
    return [_answers(log, replies, seen) for log, replies in zip(logs, files, strict=True)]


def _answers(log: Log, replies: Sequence[Reply], seen: int) -> list[Answer]:
    if replies[0].record:
        return [Answer(record, reply, record) for reply in replies if (record := reply.record)]
    last = max((reply.clues.position + 1 for reply in replies if isinstance(reply.clues.position, int)), default=0)
    size = max(reported_size(log.path, log.task), seen, last)
    origin = Origin(task=log.task, task_version=0, task_size=size, benchmark="other", data_revision="unknown")
    metric, marks = marks_of(replies, log.path)
    run = RunInfo(model=log.model) if log.model else None
    answers = []
    for number, reply in enumerate(replies):
        raw = {HOST_METRIC: metric, HOST_SCORE: repr(marks[number])} if marks else {}
        if item := _item(reply, raw, log.subtask):
            answers.append(Answer(item, reply if reply.details.run else reply.with_details(run=run), origin))
    if not answers:
        raise SpatialTasksError(
            f"{log.path} has no marks of the host's, and its answers are not options, numbers or single phrases, so "
            "we cannot grade them. Use the host's own score."
        )
    if left := len(replies) - len(answers):
        warn(f"{left:,} rows of {log.path} have an answer of a kind that we cannot grade, and count as missing.")
    return answers


def _item(reply: Reply, raw: dict[str, str], subtask: str | None) -> Item | None:
    """Return a row's question. With no kind that we can grade it needs the host's mark, which `raw` then has."""
    fields, words = _fields(reply.clues.row), reply.clues.words or ""
    gold = (reply.clues.gold or "").strip()
    answer = _answer(fields, words, gold) if reply.clues.is_one_text else None
    if raw and (not answer or answer["kind"] == "phrase"):
        answer, raw = {"kind": "phrase", "gold": gold}, raw | {UNKNOWN_KIND: "yes"}
    if not answer:
        return None
    id_ = f"{subtask}/{_id(reply)}" if subtask else _id(reply)
    categories = {name: label for name in _CATEGORIES if (label := _label(fields.get(name)))}
    return Item(
        id=id_,
        question=words,
        **answer,
        grading=guessing.usual_grading(answer["kind"]),
        cluster=_scene(fields) or id_,
        categories={"subtask": subtask} if subtask and not categories else categories,
        raw=raw,
    )


def _answer(fields: Row, words: str, gold: str) -> golds.Fields | None:
    options = guessing.options_in_log(fields, words)
    # lmms-eval's `target` may be an option's number or a placeholder, where a metric has the letter.
    for text in (gold, *(fields.get(name) for name in _GOLDS)):
        letter = letter_of(str(text), alone=True)
        if letter and letter in options:
            return guessing.answer_in_log(letter, words, options)
    return guessing.answer_in_log(gold, words, options)


def _scene(fields: Row) -> str | None:
    for name in _SCENES:
        if scene := fields.get(name):
            return f"scene {scene[0] if isinstance(scene, list) else scene}"
    return None


def _label(value: Any) -> str:
    """Return a category's name, without the differences that nobody can see."""
    return unicodedata.normalize("NFC", value).strip() if isinstance(value, str) else ""


def _id(reply: Reply) -> str:
    return str(reply.id if reply.clues.position is None else reply.clues.position)


def _fields(row: Row) -> Row:
    """Return a row's fields, with those of its document and of what its metrics returned."""
    inner: Iterable[Row] = (value for value in reversed(row.values()) if isinstance(value, dict))
    return {str(name).lower(): value for holder in (*inner, row) for name, value in holder.items()}
