"""Choose one reply to each request, where several files of a run have one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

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


class Merged(NamedTuple):
    answers: list[Answer]
    repeated: list[str]
    """The ids whose reply was given twice."""
    conflict: tuple[Answer, Answer] | None = None
    """The first two different replies to one request. Merging stops there."""


def merge(answers: Sequence[Answer]) -> Merged:
    """Let a real reply replace a failed request or an empty reply.

    A question is asked again whole, so the rotations and repeats that a file has of an unfinished one give way too.
    """
    whole = Counter(
        (reply.file, item.id)
        for item, reply, _ in answers
        if item.rotations * reply.details.repeats > 1 and not needs_asking_again(reply.text, reply.details.truncated)
    )

    def rank(item: Item, reply: Reply) -> int:
        if needs_asking_again(reply.text, reply.details.truncated):
            return -1 if is_failure(reply.text) else 0
        size = item.rotations * reply.details.repeats
        return 1 if size > 1 and whole[reply.file, item.id] < size else 2

    chosen: dict[tuple[str, int, int], Answer] = {}
    repeated: list[str] = []
    for answer in answers:
        item, reply, _ = answer
        key = (item.id, item.rotation, reply.details.repeat)
        if (earlier := chosen.setdefault(key, answer).reply) is reply:
            continue
        new, old = rank(item, reply), rank(item, earlier)
        if new > old:
            chosen[key] = answer
        elif new == old and reply.record and not earlier.record and reply.text == earlier.text:
            chosen[key] = _with_judgements(answer, earlier)
        elif new == old == 2 or (new == old == 1 and reply.file == earlier.file):
            if reply.text.strip() != earlier.text.strip():
                return Merged([], repeated, (chosen[key], answer))
            if reply.details.judgements or earlier.details.judgements:
                chosen[key] = _with_judgements(chosen[key], reply)
            elif not _is_known_copy(reply, earlier):
                repeated.append(item.id)
    return Merged(list(chosen.values()), repeated)


def _is_known_copy(one: Reply, other: Reply) -> bool:
    """Tell whether one is the Record that `score --items` or our VLMEvalKit adapter wrote from the other."""
    return bool((one.record or other.record) and one.origin and other.origin) and one.file != other.file


def _with_judgements(answer: Answer, twin: Reply) -> Answer:
    judgements = (answer.reply.details.judgements or {}) | (twin.details.judgements or {})
    return answer._replace(reply=answer.reply.with_details(judgements=judgements or None))
