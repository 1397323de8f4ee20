"""Put the replies from one or more files together as one run, scored by this release."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from spatial_tasks.analysis.logs import Reply, read_replies
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.item import Item
from spatial_tasks.record import Record
from spatial_tasks.scoring import is_failure, score_reply
from spatial_tasks.specs import get_spec, task_names
from spatial_tasks.tasks import Task, load_task

_ROTATION_STEP = 1_000_000  # MMSI-Bench's authors key a rotation as id + rotation * this.


def load_run(paths: Sequence[Path], task: str | None = None) -> list[Record]:
    """One Record for each request that the files answer."""
    replies = [reply for path in paths for reply in read_replies(path)]
    questions = _Questions(_task_name(replies, task))
    questions.check_ids(replies)
    chosen = _one_each([(questions.asked_in(reply), reply) for reply in replies])
    records = [score_reply(item, reply.text, reply.record or questions.task.origin) for item, reply in chosen]
    _check_origins(records)
    return records


class _Questions:
    """A task's annotations, loaded only for replies that come without a Record."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def task(self) -> Task:
        return load_task(self._name)

    @cached_property
    def _in_order(self) -> list[Item]:
        return self.task.requests(self.task.selected_items())

    def check_ids(self, replies: Sequence[Reply]) -> None:
        unknown = [r for r in replies if r.id is not None and not r.record and self._key(r)[0] not in self.task.items]
        if unknown:
            raise SpatialTasksError(
                f"{self._name} has no question with the id {some(repr(reply.id) for reply in unknown)} (first "
                f"in {unknown[0].where}). Check --task. Its ids look like {some(list(self.task.items)[:3])}."
            )

    def asked_in(self, reply: Reply) -> Item:
        if reply.record:
            return reply.record
        if reply.id is None:
            return self._by_position(reply)
        id_, rotation = self._key(reply)
        requests = self.task.requests([self.task.items[id_]])
        if rotation >= len(requests):
            raise SpatialTasksError(
                f"{reply.where} gives rotation {rotation} of question {id_}, which {self._name} asks "
                f"{len(requests)} time(s). Check --task. Rotations count from 0."
            )
        return requests[rotation]

    def _key(self, reply: Reply) -> tuple[str, int]:
        id_ = reply.id or ""
        if reply.rotation is None and self.task.spec.condition == "circular" and id_.isdecimal() and len(id_) == 7:
            rotation, number = divmod(int(id_), _ROTATION_STEP)
            return str(number), rotation
        return id_, reply.rotation or 0

    def _by_position(self, reply: Reply) -> Item:
        if isinstance(reply.position, int) and 0 <= reply.position < len(self._in_order):
            item = self._in_order[reply.position]
            if (reply.prompt or "").endswith(self.task.prompt(item).text) and reply.target == item.target:
                return item
        raise SpatialTasksError(
            f"{reply.where} has no Record, and is not question number {reply.position} of {self._name}. "
            "Score it with the SPATIAL_TASKS_ITEMS and the data that the run had."
        )


def _task_name(replies: Sequence[Reply], asked: str | None) -> str:
    named = sorted({reply.task for reply in replies if reply.task})
    if len(named) > 1:
        raise SpatialTasksError(f"The files come from several tasks ({some(named)}). Score one task at a time.")
    if asked and named and asked != named[0]:
        raise SpatialTasksError(f"The replies are from {named[0]}, not {asked}. Leave out --task.")
    if not (asked or named):
        raise SpatialTasksError("The file does not say which task it answers. Name it with --task NAME.")
    return asked or named[0]


def _one_each(replies: Sequence[tuple[Item, Reply]]) -> list[tuple[Item, Reply]]:
    """A real reply replaces a failed request. Two different real replies are an error."""
    chosen: dict[tuple[str, int], tuple[Item, Reply]] = {}
    repeated = []
    for item, reply in replies:
        id_, (_, earlier) = item.id, chosen.get((item.id, item.rotation), (None, None))
        if earlier is None or is_failure(earlier.text):
            chosen[id_, item.rotation] = item, reply
        elif reply.text.strip() == earlier.text.strip():
            repeated.append(id_)
        elif not is_failure(reply.text):
            raise SpatialTasksError(
                f"Question {id_} has two different replies: {earlier.where} and {reply.where}. "
                "Score each run by itself, or remove one of the two."
            )
    if repeated:
        warn(f"the same reply is given twice for the id {some(repeated)}. Each counts once.")
    return list(chosen.values())


def _check_origins(records: Sequence[Record]) -> None:
    if len(revisions := sorted({record.data_revision for record in records})) > 1:
        raise SpatialTasksError(f"The replies are to different data ({some(revisions)}). Score each by itself.")
    if len(settings := sorted({str(record.settings) for record in records})) > 1:
        raise SpatialTasksError(f"The replies come from different settings ({some(settings)}). Score each by itself.")
    name = records[0].task
    versions = {record.task_version for record in records}
    if name in task_names() and (others := sorted(versions - {get_spec(name).version})):
        warn(
            f"these replies were collected with version {some(others)} of {name}, and are scored by the rules "
            f"of version {get_spec(name).version}. The scores may differ from those stored."
        )
