"""Put the replies from one or more files together as one run, scored by this release."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.data.http import offline
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.item import Item
from spatial_tasks.logs.matching import Questions
from spatial_tasks.logs.replies import Reply, warn_of_damage
from spatial_tasks.record import Details, Origin, Record
from spatial_tasks.scoring import is_failure, score_reply
from spatial_tasks.scoring.judged import with_judged_scores
from spatial_tasks.tasks import Task, load_task

Answer = tuple[Item, Reply]
_KEPT_IN_RECORD = tuple(Details.model_fields)


class ConflictError(SpatialTasksError):
    """One question has two different replies."""

    files: tuple[Path, ...] = ()


def score_replies(replies: Sequence[Reply], task: str | None = None, loaded: Task | None = None) -> list[Record]:
    questions = Questions(_task_name(replies, task), loaded)
    answers: list[Answer] = []
    for _, group in groupby(replies, key=lambda reply: reply.file):
        of_one_file = list(group)
        answers += zip(questions.asked_in(of_one_file), of_one_file, strict=True)
    chosen = _one_each(answers)
    warn_of_damage(reply for _, reply in chosen)
    records = [_scored(item, reply, questions.origin_of(reply)) for item, reply in chosen]
    _check_origins(records)
    return with_judged_scores(records)


def _scored(item: Item, reply: Reply, origin: Origin) -> Record:
    known = {name: getattr(reply, name) for name in _KEPT_IN_RECORD}
    return score_reply(item, reply.text, origin, **known)


def ids_to_retry(records: Sequence[Record]) -> list[str]:
    """The questions that have a failed request, lack a rotation or have no reply at all."""
    first = records[0]
    answered = Counter(record.id for record in records if not record.failed)
    done = {record.id: answered[record.id] >= record.rotations * record.repeats for record in records}
    if len(done) == first.task_size:
        return [id_ for id_, is_done in done.items() if not is_done]
    task = load_task(first.task)
    if task.origin.data_revision != first.data_revision:
        raise SpatialTasksError(
            f"The run used the data {first.data_revision}, and {first.task} here is {task.origin.data_revision}, so "
            "its missing questions cannot be named. Set SPATIAL_TASKS_DATA as the run had it."
        )
    return [id_ for id_ in task.items if not done.get(id_)]


def _task_name(replies: Sequence[Reply], asked: str | None) -> str:
    named = sorted({reply.task for reply in replies if reply.task})
    if len(named) > 1:
        raise SpatialTasksError(f"The files come from several tasks ({some(named)}). Score one task at a time.")
    is_ours = bool(named) and (named[0] in task_names() or replies[0].record is not None)
    if asked and is_ours and asked != named[0]:
        raise SpatialTasksError(f"The replies are from {named[0]}, not {asked}. Leave out --task.")
    if asked or is_ours:
        return asked or named[0]
    if named:
        raise SpatialTasksError(
            f"The replies are from {named[0]}, which is not one of our tasks. If it asks the same questions as one, "
            "name that with --task NAME."
        )
    raise SpatialTasksError("The file does not say which task it answers. Name it with --task NAME.")


def _one_each(answers: Sequence[Answer]) -> list[Answer]:
    """A real reply replaces a failed request. Two different real replies are an error.

    A question is asked again whole, so the rotations and repeats that a file has of an unfinished one give way too.
    """
    whole = Counter(
        (reply.file, item.id)
        for item, reply in answers
        if item.rotations * reply.repeats > 1 and not is_failure(reply.text)
    )

    def rank(item: Item, reply: Reply) -> int:
        if is_failure(reply.text):
            return 0
        size = item.rotations * reply.repeats
        return 1 if size > 1 and whole[reply.file, item.id] < size else 2

    chosen: dict[tuple[str, int, int], Answer] = {}
    repeated = []
    for item, reply in answers:
        key = (item.id, item.rotation, reply.repeat)
        earlier_item, earlier = chosen.setdefault(key, (item, reply))
        if earlier is reply:
            continue
        new, old = rank(item, reply), rank(item, earlier)
        if new > old:
            chosen[key] = item, reply
        elif new == old and reply.record and not earlier.record and reply.text == earlier.text:
            chosen[key] = item, _with_judgements(reply, earlier)
        elif new == old == 2 or (new == old == 1 and reply.file == earlier.file):
            if reply.text.strip() != earlier.text.strip():
                error = ConflictError(
                    f"Question {item.id} has two different replies: {earlier.where} and {reply.where}. "
                    "Score each run by itself, or remove one of the two."
                )
                error.files = (earlier.file, reply.file)
                raise error
            if reply.judgements or earlier.judgements:
                chosen[key] = earlier_item, _with_judgements(earlier, reply)
            elif reply.record and earlier.record and reply.file != earlier.file:
                continue  # Such as a log, and the Records that --items wrote from it.
            elif bool(reply.origin) == bool(earlier.origin):  # VLMEvalKit's file is expected to repeat its Records.
                repeated.append(item.id)
    if repeated:
        warn(f"the same reply is given twice for the id {some(repeated)}. Each counts once.")
    return list(chosen.values())


def _with_judgements(reply: Reply, twin: Reply) -> Reply:
    return replace(reply, judgements=(reply.judgements or {}) | (twin.judgements or {}) or None)


def _check_origins(records: Sequence[Record]) -> None:
    if len(revisions := sorted({record.data_revision for record in records})) > 1:
        raise SpatialTasksError(f"The replies are to different data ({some(revisions)}). Score each by itself.")
    if len(settings := sorted({str(record.settings) for record in records})) > 1:
        raise SpatialTasksError(f"The replies come from different settings ({some(settings)}). Score each by itself.")
    if len(models := {(run.model, run.checkpoint): run.model for r in records if (run := r.run) and run.model}) > 1:
        warn(f"these files come from different models ({some(models.values())}), and are scored as one run.")
    if records[0].benchmark == "items":
        with offline(), suppress(SpatialTasksError):  # The task's own files need not be at hand.
            if load_task(records[0].task).origin.data_revision != revisions[0]:
                warn(f"the questions of {records[0].task} have changed since this run. It keeps the golds that it had.")
    name = records[0].task
    versions = {record.task_version for record in records}
    if name in task_names() and (others := sorted(versions - {get_spec(name).version})):
        warn(
            f"these replies were collected with version {some(others)} of {name}, and are scored by the rules "
            f"of version {get_spec(name).version}. The scores may differ from those stored."
        )
