"""Make questions of the rows of a host's log, for a benchmark that the host asked by itself."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from spatial_tasks import environment
from spatial_tasks.benchmarks.description import Description
from spatial_tasks.benchmarks.description.host_rows import (
    HOST_METRIC,
    HOST_SCORE,
    IS_OFFICIAL,
    UNKNOWN_KIND,
    HostRow,
    described_ids,
)
from spatial_tasks.benchmarks.marked import described_as
from spatial_tasks.catalog.host_tasks import DescribedLog, description_of_log
from spatial_tasks.conditions.circular import Circular
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.text import Row
from spatial_tasks.item import Item
from spatial_tasks.logs.folders import Log
from spatial_tasks.logs.host_figures import marks_of, reported_size
from spatial_tasks.logs.merging import Answer
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.replies import Reply
from spatial_tasks.record import Origin, RunInfo


def answers_in(logs: Sequence[Log]) -> list[list[Answer]]:
    """Read the logs of one model on one benchmark. Each reply comes with the question that its own row describes."""
    described = description_of_log(logs[0].task, environment.task_path()) or DescribedLog(Description(), 0)
    files = [_LoggedRows(log, described.description) for log in logs]
    seen = len({id_ for file in files for id_ in file.ids})
    return [file.answers(seen, described.rows) for file in files]


class _LoggedRows:
    def __init__(self, log: Log, description: Description) -> None:
        self._log, self._description = log, description
        self._replies = read_replies(log.path)
        self._rows = [HostRow(_fields(reply), description) for reply in self._replies]
        prefix = f"{log.subtask}/" if log.subtask else ""
        self.ids = described_ids(self._rows) or [f"{prefix}{_number(reply)}" for reply in self._replies]
        self._has_rotations = bool(description.fields and description.fields.rotation)

    def answers(self, seen: int, described_size: int) -> list[Answer]:
        """`seen` is the number of questions in all of the benchmark's logs."""
        log, replies = self._log, self._replies
        if replies[0].record:
            return [Answer(record, reply, record) for reply in replies if (record := reply.record)]
        items = self._items()
        if not any(items):
            raise SpatialTasksError(
                f"{log.path} has no marks of the host's, and its answers are not options, numbers or single phrases, "
                "so we cannot grade them. Use the host's own score."
            )
        if left := items.count(None):
            warn(f"{left:,} rows of {log.path} have an answer of a kind that we cannot grade, and count as missing.")
        origin = self._origin([item for item in items if item], self._size(seen, described_size))
        run = RunInfo(model=log.model) if log.model else None
        return [
            Answer(item, reply if reply.details.run else reply.with_details(run=run), origin)
            for item, reply in zip(items, replies, strict=True)
            if item
        ]

    def _size(self, seen: int, described: int) -> int:
        """Return how many questions the benchmark has, as far as the host, the description or the log shows."""
        reported = reported_size(self._log.path, self._log.task)
        if self._has_rotations:  # The host counts rows.
            return seen if reported == len(self._replies) else max(seen, described)
        places = [reply.clues.position + 1 for reply in self._replies if isinstance(reply.clues.position, int)]
        return max(reported or described, seen, *places)

    def _origin(self, items: Sequence[Item], size: int) -> Origin:
        weighting = self._description.weighting
        if lacking := [name for name in weighting if any(name not in item.categories for item in items)]:
            raise SpatialTasksError(
                f"{self._log.path} does not give each question's {lacking[0]}, by which {self._log.task} is weighted. "
                "To have a plain mean, score the file with a name of your own in --task."
            )
        return Origin(
            task=self._log.task,
            task_version=0,
            task_size=size,
            benchmark="other",
            condition=Circular.name if self._has_rotations else None,
            data_revision="unknown",
            weighting=weighting,
            official_weighting=self._description.official_weighting,
        )

    def _items(self) -> list[Item | None]:
        metric, marks = marks_of(self._replies, self._log.path, self._description)
        common = described_as(self._description)
        if marks and self._description.fields and self._replies[0].clues.position is not None:
            common[IS_OFFICIAL] = "yes"  # A description knows how lmms-eval sums up its marks.
        rotations = Counter(self.ids)
        items = []
        for number, id_ in enumerate(self.ids):
            raw = common | {HOST_METRIC: metric, HOST_SCORE: repr(marks[number])} if marks else common
            items.append(self._item(number, raw, rotations[id_]))
        return items

    def _item(self, number: int, raw: dict[str, str], n_rows: int) -> Item | None:
        """Return a row's question. With no kind that we can grade it needs the host's mark, which `raw` then has."""
        row, clues, id_ = self._rows[number], self._replies[number].clues, self.ids[number]
        answer = None
        if clues.is_one_text:
            with suppress(ValueError):
                answer = row.answer()
        if HOST_SCORE in raw and (not answer or answer["kind"] == "phrase"):
            answer, raw = row.unknown_answer(), raw | {UNKNOWN_KIND: "yes"}
        if not answer:
            return None
        if self._has_rotations:
            rotations = max(n_rows, len(answer.get("options") or ()))
            answer |= {"rotation": int(row.text("rotation") or 0), "rotations": rotations}
        categories = self._categories(row) or ({"subtask": self._log.subtask} if self._log.subtask else {})
        question = clues.words or ""
        return Item(id=id_, question=question, **answer, cluster=row.scene or id_, categories=categories, raw=raw)

    def _categories(self, row: HostRow) -> dict[str, str]:
        """Return the log's own categories, after those of the description that are needed or add something."""
        usual, weighting = row.usual_categories, self._description.weighting
        added = {name: one for name, one in row.categories.items() if name in weighting or one not in usual.values()}
        return added | {name: one for name, one in usual.items() if name not in added}


def _number(reply: Reply) -> str:
    return str(reply.id if reply.clues.position is None else reply.clues.position)


def _fields(reply: Reply) -> Row:
    """Return a row's fields, with those of its document and of what its metrics returned."""
    row = reply.clues.row
    inner: Iterable[Row] = (value for value in reversed(row.values()) if isinstance(value, dict))
    fields: dict[str, Any] = {str(name).lower(): value for holder in (*inner, row) for name, value in holder.items()}
    return fields | {"input": reply.clues.words, "target": reply.clues.gold, "host_task": reply.task}
