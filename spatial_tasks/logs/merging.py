"""Choose one reply to each request, where several files of a run have one."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.item import Item
from spatial_tasks.logs.replies import Reply
from spatial_tasks.record import Origin
from spatial_tasks.scoring import is_failure, needs_asking_again

NAME_THE_RUNS = "Move each run's files to a folder of its own, or name them: first=PATH first=ANOTHER_PATH second=PATH."


class Answer(NamedTuple):
    """A reply, and the question that it was matched to."""

    item: Item
    reply: Reply
    origin: Origin


class ConflictError(SpatialTasksError):
    """One request has two different replies."""


class _Worth(IntEnum):
    """A reply replaces one of less worth."""

    FAILED = 0
    EMPTY = 1
    OF_AN_UNFINISHED_QUESTION = 2
    WHOLE = 3


def merge(answers: Sequence[Answer]) -> list[Answer]:
    """Let a real reply replace a failed request or an empty reply.

    A question is asked again whole, so the rotations and repeats that a file has of an unfinished one give way too.
    """
    chosen, repeated = _chosen(answers)
    if repeated:
        warn(f"the same reply is given twice for the id {some(repeated)}. Each counts once.")
    return chosen


def have_a_conflict(answers: Sequence[Answer]) -> bool:
    try:
        _chosen(answers)
    except ConflictError:
        return True
    return False


def _chosen(answers: Sequence[Answer]) -> tuple[list[Answer], list[str]]:
    """Return one reply to each request, and the ids whose reply was given twice."""
    real_replies = Counter(
        (reply.file, item.id)
        for item, reply, _ in answers
        if item.rotations * reply.details.repeats > 1 and not needs_asking_again(reply.text, reply.details.truncated)
    )

    def worth(item: Item, reply: Reply) -> _Worth:
        if needs_asking_again(reply.text, reply.details.truncated):
            return _Worth.FAILED if is_failure(reply.text) else _Worth.EMPTY
        requests = item.rotations * reply.details.repeats
        is_unfinished = requests > 1 and real_replies[reply.file, item.id] < requests
        return _Worth.OF_AN_UNFINISHED_QUESTION if is_unfinished else _Worth.WHOLE

    chosen: dict[tuple[str, int, int], Answer] = {}
    repeated: list[str] = []
    for answer in answers:
        item, reply, _ = answer
        request = (item.id, item.rotation, reply.details.repeat)
        earlier = chosen.setdefault(request, answer).reply
        if earlier is reply:
            continue
        new, old = worth(item, reply), worth(item, earlier)
        if new > old:
            chosen[request] = answer
        if new != old:
            continue
        must_agree = new is _Worth.WHOLE or (new is _Worth.OF_AN_UNFINISHED_QUESTION and reply.file == earlier.file)
        if reply.record and not earlier.record and reply.text == earlier.text:
            chosen[request] = _with_judgements(answer, earlier)
        elif must_agree:
            _check_agreement(item, earlier, reply)
            if reply.details.judgements or earlier.details.judgements:
                chosen[request] = _with_judgements(chosen[request], reply)
            elif not _is_known_copy(reply, earlier):
                repeated.append(item.id)
    return list(chosen.values()), repeated


def _check_agreement(item: Item, first: Reply, second: Reply) -> None:
    if first.text.strip() == second.text.strip():
        return
    if first.file == second.file:
        remedy = "Remove one of the two."
    else:
        remedy = f"The logs do not say which run each belongs to. {NAME_THE_RUNS}"
    raise ConflictError(f"Question {item.id} has two different replies: {first.where} and {second.where}. {remedy}")


def _is_known_copy(one: Reply, other: Reply) -> bool:
    """Tell whether one is the Record that `score --items` or our VLMEvalKit adapter wrote from the other."""
    return bool((one.record or other.record) and one.origin and other.origin) and one.file != other.file


def _with_judgements(answer: Answer, twin: Reply) -> Answer:
    judgements = (answer.reply.details.judgements or {}) | (twin.details.judgements or {})
    return answer._replace(reply=answer.reply.with_details(judgements=judgements or None))
