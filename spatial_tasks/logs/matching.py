"""Find the question that a reply answers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from spatial_metrics.golds import letter_of
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item
from spatial_tasks.logs.replies import Reply
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Origin
from spatial_tasks.tasks import Task, load_task

_ROTATION_STEP = 1_000_000  # MMSI-Bench's authors key a rotation as id + rotation * this.
_NOT_WORDS = re.compile(r"<(?:image|video)[ _]?\d*>|\s+")


class Matcher:
    """Holds a task's questions, which it loads only for replies that come without a Record."""

    def __init__(self, name: str, loaded: Task | None = None, *, options: TaskOptions | None = None) -> None:
        self.name, self._loaded, self._options = name, loaded, options

    @cached_property
    def task(self) -> Task:
        return self._loaded or load_task(self.name, self._options)

    def asked_in(self, replies: Sequence[Reply]) -> list[Item]:
        """Return the question of each of one file's replies."""
        if several := next((reply for reply in replies if not reply.clues.is_one_text), None):
            raise SpatialTasksError(
                f"{several.where}: the response is {several.text:.60}. Give one text for each question."
            )
        found = [reply.record or self._by_id(reply) for reply in replies]
        strays = [(reply, item) for reply, item in zip(replies, found, strict=True) if not self._fits(reply, item)]
        if not strays:
            return [item for item in found if item]
        if all(reply.clues.words and reply.clues.position is None for reply in replies):
            return self._by_words(replies)  # SpatialScore's authors number their results by position.
        if unknown := [reply for reply, item in strays if not item and reply.id is not None]:
            raise SpatialTasksError(
                f"{self.name} has no question with the id {some(repr(reply.id) for reply in unknown)} (first "
                f"in {unknown[0].where}). Check --task. Its ids look like {some(list(self.task.items)[:3])}."
            )
        if all(reply.id is None for reply in replies):
            return self._by_position(replies)
        reply, item = strays[0]
        if item and not reply.clues.words and reply.clues.gold:
            raise SpatialTasksError(
                f"{len(strays):,} rows have other ground truth than {self.name} has for their ids. The first is "
                f"{reply.where}, with {reply.clues.gold!r:.40} where ours is {item.target!r}. Check --task, and that "
                "the ids are ours."
            )
        raise self._not_ours(reply)

    def origin_of(self, reply: Reply) -> Origin:
        if reply.origin and not reply.record and reply.origin.data_revision != self.task.origin.data_revision:
            raise SpatialTasksError(
                f"{reply.where} answers the data {reply.origin.data_revision}, and {self.name} here is "
                f"{self.task.origin.data_revision}. Use the run's data, or score its log or *_records.jsonl."
            )
        return reply.origin or self.task.origin

    def _by_id(self, reply: Reply) -> Item | None:
        id_, rotation = reply.id or "", reply.rotation or 0
        if reply.rotation is None and self.task.condition.has_rotations and id_.isdecimal() and len(id_) == 7:
            rotation, number = divmod(int(id_), _ROTATION_STEP)
            id_ = str(number)
        if not (item := self.task.items.get(id_) or self._by_short_id.get(id_)):
            return None
        requests = self.task.requests([item])
        if rotation >= len(requests):
            raise SpatialTasksError(
                f"{reply.where} gives rotation {rotation} of question {id_}, which {self.name} asks "
                f"{len(requests)} time(s). Check --task. Rotations count from 0."
            )
        return requests[rotation]

    @cached_property
    def _by_short_id(self) -> dict[str, Item]:
        """In a task made of one table, such as one setting of SIBench, the table's own index is enough."""
        parts = [id_.rpartition("/") for id_ in self.task.items]
        one_table = len({table for table, _, _ in parts}) == 1
        return {index: self.task.items[table + mark + index] for table, mark, index in parts if one_table}

    def _fits(self, reply: Reply, item: Item | None) -> bool:
        return item is not None and (reply.record is not None or self._agrees(reply, item))

    def _agrees(self, reply: Reply, item: Item) -> bool:
        if reply.clues.words:
            theirs, ours = _words(reply.clues.words), _words(item.question)
            if not (theirs in ours or ours in theirs or _words(self.task.prompt(item).text) in theirs):
                return False
        if reply.clues.images and list(map(_file_name, reply.clues.images)) != list(map(_file_name, item.media)):
            return False
        if reply.clues.images and not reply.clues.images[0].replace("/./", "/").endswith(item.media[0]):
            return False
        if reply.clues.gold and reply.clues.task:
            return reply.clues.gold.strip().lower() == item.target.lower()
        return not (reply.clues.gold and item.is_lettered) or letter_of(reply.clues.gold) in (None, item.gold)

    def _by_words(self, replies: Sequence[Reply]) -> list[Item]:
        """Match replies by their questions' words. A repeated question's replies are taken in the authors' order."""
        waiting: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in self.task.requests(sorted(self.task.items.values(), key=lambda item: (len(item.id), item.id))):
            for text in {_words(item.question), _words(self.task.prompt(item).text)}:
                for image in {"", *map(_file_name, item.media[:1])}:
                    waiting[text, image].append(item)
        found: dict[tuple[str, int], Item] = {}
        for reply in replies:
            image = _file_name(reply.clues.images[0]) if reply.clues.images else ""
            alike = waiting[_words(reply.clues.words or ""), image]
            fitting = [item for item in alike if self._agrees(reply, item)]
            left = [item for item in fitting if (item.id, item.rotation) not in found]
            if not left or len({item.media for item in fitting}) > 1:
                raise self._not_ours(reply)
            found[left[0].id, left[0].rotation] = left[0]
        return list(found.values())

    def _by_position(self, replies: Sequence[Reply]) -> list[Item]:
        """Match replies by their place, as --predict_only leaves them.

        Another task's rows are matched by their words.
        """
        in_order, found = self.task.requests(self.task.selected_items()), []
        for reply in replies:
            item = self._at_its_position(reply, in_order)
            if not item:
                try:
                    return self._by_words(replies)
                except SpatialTasksError:
                    raise SpatialTasksError(
                        f"{reply.where} has no Record, and is not question number {reply.clues.position} of "
                        f"{self.name}. Score it with the SPATIAL_TASKS_ITEMS and the data that the run had."
                    ) from None
            found.append(item)
        return found

    def _at_its_position(self, reply: Reply, in_order: Sequence[Item]) -> Item | None:
        """Return the question at a reply's place, if it has the same prompt and gold."""
        position = reply.clues.position
        if not (isinstance(position, int) and 0 <= position < len(in_order)):
            return None
        item = in_order[position]
        has_its_prompt = (reply.details.prompt or "").endswith(self.task.prompt(item).text)
        return item if has_its_prompt and reply.clues.gold == item.target else None

    def _not_ours(self, reply: Reply) -> SpatialTasksError:
        return SpatialTasksError(
            f"{reply.where} cannot be matched to one question of {self.name}, by its id ({reply.id}) or by its words "
            f"({reply.clues.words or ''!r:.80}). Check --task. If the ids are right, keep only id and "
            "response."
        )


def _words(text: str) -> str:
    return _NOT_WORDS.sub("", text).lower()


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]
