"""Score the replies of one run by this release's rules."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.data.http import offline
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.item import Item
from spatial_tasks.logs.matching import Matcher
from spatial_tasks.logs.merging import Answer
from spatial_tasks.logs.replies import Reply
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Origin, Record
from spatial_tasks.run_key import differing, key_of
from spatial_tasks.running.requests import Request, whole_questions
from spatial_tasks.scoring import DAMAGED, UNOPENED, is_unasked, needs_asking_again, rescored, score_reply
from spatial_tasks.scoring.judged import with_judged_scores
from spatial_tasks.tasks import load_task


def matched(replies: Sequence[Reply], matcher: Matcher) -> list[Answer]:
    """Find the question of each of one file's replies."""
    named = sorted({reply.task for reply in replies if reply.task})
    if len(named) > 1:
        raise SpatialTasksError(f"{replies[0].file} holds several tasks ({some(named)}). Keep one in each file.")
    if named and named[0] != matcher.name and replies[0].origin:
        raise SpatialTasksError(f"The replies in {replies[0].file} are from {named[0]}, not {matcher.name}.")
    return list(map(Answer, matcher.asked_in(replies), replies, map(matcher.origin_of, replies)))


def check_images_were_opened(answers: Sequence[Answer]) -> None:
    """Warn of an exported task's replies that were given without their images, and raise if all were."""
    if not (unopened := [answer for answer in answers if answer.reply.text.startswith(UNOPENED)]):
        return
    problem = (
        f"wrapper replied to {len(unopened):,} of {len(answers):,} requests without opening their images (first "
        f"in {unopened[0].reply.where}), so those are not scored. Use a wrapper that shows them, and no cache."
    )
    if len(unopened) == len(answers):
        raise SpatialTasksError(f"The {problem}")
    warn(f"the {problem}")


def whole_and_asked(answers: Sequence[Answer], *, was_cut: bool) -> list[Answer]:
    """Leave out what was never asked. If a limit, a budget or a kill cut the run, so is a question asked in part."""
    asked = [answer for answer in answers if not is_unasked(answer.reply.text)]
    if not was_cut and len(asked) == len(answers):
        return asked
    whole = whole_questions(Request(item, reply.details.repeat, reply.details.repeats) for item, reply, _ in asked)
    return [answer for answer in asked if answer.item.id in whole]


def scored(answers: list[Answer]) -> list[Record]:
    """Make a run's Records, and warn of what may spoil them. It empties `answers`, so no reply is held twice."""
    if damaged := [reply for _, reply, _ in answers if reply.text.startswith(DAMAGED)]:
        warn(
            f"{len(damaged):,} replies were damaged by a spreadsheet and count as failed (first in {damaged[0].where})."
            " Ask them again. VLMEvalKit keeps replies whole with PRED_FORMAT=tsv."
        )
    answers.reverse()
    records = []
    while answers:
        records.append(_scored(*answers.pop()))
    _check_origins(records)
    return with_judged_scores(records)


def _scored(item: Item, reply: Reply, origin: Origin) -> Record:
    if isinstance(reply.details, Record):
        return rescored(reply.details)
    return score_reply(item, reply.text, origin, **vars(reply.details))


def ids_to_retry(records: Sequence[Record]) -> list[str]:
    """Return the questions that have a failed request or an empty reply, lack a rotation or have no reply at all."""
    first = records[0]
    answered = Counter(record.id for record in records if not needs_asking_again(record.response, record.truncated))
    done = {record.id: answered[record.id] >= record.rotations * record.repeats for record in records}
    if len(done) == first.task_size:
        return [id_ for id_, is_done in done.items() if not is_done]
    task = load_task(first.task, TaskOptions.of(first))
    if task.origin.data_revision != first.data_revision:
        raise SpatialTasksError(
            f"The run used the data {first.data_revision}, and {first.task} here is {task.origin.data_revision}, so "
            "its missing questions cannot be named. Set SPATIAL_TASKS_DATA as the run had it."
        )
    return [id_ for id_ in task.items if not done.get(id_)]


def _check_origins(records: Sequence[Record]) -> None:
    revisions = sorted({record.data_revision for record in records})
    if len(revisions) > 1:
        raise SpatialTasksError(f"The replies are to different data ({some(revisions)}). Score each by itself.")
    settings = sorted({str(record.settings) for record in records})
    if len(settings) > 1:
        raise SpatialTasksError(f"The replies come from different settings ({some(settings)}). Score each by itself.")
    changes = [next(alike) for _, alike in groupby(records, lambda record: record.run)]
    if names := differing(key_of(record, record) for record in changes if record.run):
        warn(f"these replies differ in {some(names)}, and are scored as one run.")
    name = records[0].task
    if records[0].benchmark == "items":
        with offline(), suppress(SpatialTasksError):  # The task's own files need not be at hand.
            if load_task(name, TaskOptions.of(records[0])).origin.data_revision != revisions[0]:
                warn(f"the questions of {name} have changed since this run. It keeps the golds that it had.")
    versions = {record.task_version for record in records}
    if name in task_names() and (others := sorted(versions - {get_spec(name).version})):
        warn(
            f"these replies were collected with version {some(others)} of {name}, and are scored by the rules "
            f"of version {get_spec(name).version}. The scores may differ from those stored."
        )
